"""The shell: navigation, one `Visitor` for each session, and the link in the address bar."""

from dataclasses import dataclass
from types import ModuleType
from zlib import crc32

from htmltools import HTMLDependency, Tag
from shiny import App, Inputs, Outputs, Session, reactive, ui

from measures.dashboard import backdrops, explore, guide, lessons, map_page, studies, your_data
from measures.dashboard.components import template
from measures.dashboard.link import read_link
from measures.dashboard.static_cache import StaticCache
from measures.dashboard.uploads import limit_uploads
from measures.dashboard.visitor import Visitor
from measures.dashboard.workers import stop_workers
from measures.resources import WWW


@dataclass(frozen=True)
class Page:
    """``module`` has the two halves of a Shiny module, ``page_ui`` and ``page_server``."""

    label: str
    module: ModuleType


PAGES = {
    "explore": Page("Explore", explore),
    "lessons": Page("Lessons", lessons),
    "map": Page("Map", map_page),
    "data": Page("Your data", your_data),
    "studies": Page("Studies", studies),
    "guide": Page("Guide", guide),
}


def create_app() -> App:
    """The dashboard, as an ASGI application."""
    app = App(_shell(), _server)
    app.sanitize_errors = True
    app.sanitize_error_msg = "Something went wrong here. Change a setting or reload the page."
    app.starlette_app.routes.insert(0, backdrops.ROUTE)
    app.on_shutdown(stop_workers)
    app.starlette_app.add_middleware(StaticCache)
    limit_uploads(app)
    return app


def _assets() -> HTMLDependency:
    """Every style sheet and script in www/, under an address that changes when they do."""
    files = sorted(WWW.glob("*.*"), key=lambda file: (file.stem != "app", file.name))
    return HTMLDependency(
        "curve-measures",
        str(crc32(b"".join(file.read_bytes() for file in sorted(WWW.rglob("*.*"))))),
        source={"subdir": str(WWW)},
        stylesheet=[{"href": file.name} for file in files if file.suffix == ".css"],
        script=[{"src": file.name, "type": "module"} for file in files if file.suffix == ".js"],
        head=template("head.html"),
    )


def _shell() -> Tag:
    # Shiny's page would add scripts for widgets that no page uses; any that is used brings its own.
    bootstrap = [d for d in ui.page_bootstrap().get_dependencies() if d.name == "bootstrap"]
    body = ui.tags.body(
        bootstrap,
        template("masthead.html", pages=PAGES),
        ui.tags.main(
            [
                ui.div(page.module.page_ui(key), id=f"page-{key}", class_="page", hidden=True)
                for key, page in PAGES.items()
            ]
        ),
        ui.busy_indicators.use(spinners=False, pulse=False, fade=False),
        _assets(),
    )
    return ui.tags.html(ui.tags.head(ui.tags.title("Curve Measures")), body, lang="en")


def _server(input: Inputs, output: Outputs, session: Session) -> None:
    with reactive.isolate():
        fragment = input[".clientdata_url_hash_initial"]
        link, message = read_link(str(fragment()) if fragment.is_set() else "", PAGES)
    visitor = Visitor(link)
    if message:
        visitor.tell(message)
    started: set[str] = set()

    @reactive.effect(priority=2)
    def follow_navigation() -> None:
        if input.page() in PAGES:
            visitor.page.set(input.page())

    # A page costs nothing until it is first shown.
    @reactive.effect(priority=1)
    @reactive.event(visitor.page)
    def start_page() -> None:
        if (key := visitor.page()) not in started:
            started.add(key)
            PAGES[key].module.page_server(key, visitor)

    @reactive.effect
    @reactive.event(visitor.redirects)
    async def show_page() -> None:
        if visitor.redirects() or message:
            await session.send_custom_message("page", {"page": visitor.page()})

    @reactive.effect(priority=-1)
    async def keep_link() -> None:
        await session.send_custom_message("link", {"fragment": str(visitor.link())})
