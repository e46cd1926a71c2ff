import asyncio
from types import SimpleNamespace

import pytest
from starlette.responses import Response

from measures.dashboard.app import create_app
from measures.files.limits import MAX_BYTES

MEGABYTE = bytes(10**6)


def post(megabytes, declared):
    """The status of an upload to the dashboard, and how many bytes reached the session."""
    stored, statuses = [], []
    chunks = iter(range(megabytes, 0, -1))

    async def store(request, *_):
        async for chunk in request.stream():
            stored.append(len(chunk))
        return Response()

    async def receive():
        return {"type": "http.request", "body": MEGABYTE, "more_body": next(chunks) > 1}

    async def send(message):
        statuses.append(message.get("status"))

    app = create_app()
    app._sessions["a"] = SimpleNamespace(_handle_request=store, ns=None, id="a")
    headers = [(b"content-length", b"%d" % (megabytes * 10**6))] if declared else []
    scope = {"type": "http", "method": "POST", "path": "/session/a/upload/b", "headers": headers}
    asyncio.run(app(scope, receive, send))
    return statuses[0], sum(stored)


@pytest.mark.parametrize(
    ("megabytes", "declared", "expected"),
    [(100, True, (200, MAX_BYTES)), (101, True, (413, 0)), (500, False, (413, MAX_BYTES))],
)
def test_an_upload_past_the_limit_is_not_stored(megabytes, declared, expected):
    assert post(megabytes, declared) == expected
