"""What stands between a visitor's upload and the server's disk."""

from pathlib import Path
from typing import Any

from shiny import App, Session
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from measures.errors import FileError
from measures.files.limits import MAX_BYTES


def limit_uploads(app: App) -> None:
    """Answer a request past the limit with status 413, before its bytes are stored."""
    app.starlette_app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BYTES)


def uploaded_file(session: Session, value: Any) -> tuple[Path, str]:
    """The path and name in a file input's value.

    The browser can set that value too, so only this visitor's own uploads are accepted.
    """
    root: Any = session.root_scope()
    folder = Path(root._file_upload_manager._basedir).resolve()
    match value:
        case [{"datapath": str(path), "name": str(name)}] if "\0" not in path:
            if (resolved := Path(path).resolve()).is_relative_to(folder) and resolved.is_file():
                return resolved, name[:200]
    raise FileError("The upload did not arrive. Choose the file again.")
