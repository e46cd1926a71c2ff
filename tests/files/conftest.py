from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def user_files():
    return Path(__file__).parents[1] / "user_files"
