import gzip
import re
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest

from measures.resources import WWW
from tests.browser.harness import serve


def test_files_come_compressed_to_those_who_accept_it():
    def fetch(name, **headers):
        with urlopen(Request(address + name, headers=headers)) as response:
            return response.read(), response.headers

    with serve() as address:
        name = re.search(r'lib/[^"]+/app\.css', fetch("")[0].decode())[0]
        for _ in range(2):
            body, headers = fetch(name, **{"Accept-Encoding": "gzip"})
            assert gzip.decompress(body) == (WWW / "app.css").read_bytes()
            assert headers["Content-Type"].startswith("text/css")
        assert fetch(name)[0] == (WWW / "app.css").read_bytes()
        with pytest.raises(HTTPError, match="404"):
            fetch(name + "x", **{"Accept-Encoding": "gzip"})
