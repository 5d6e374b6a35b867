"""The page's own files. They hold no data, so they need no key."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FOLDER = Path(__file__).with_name("static")
_FILES = {
    "/app" if path.suffix == ".html" else f"/app/static/{path.name}": (path.read_bytes(), _MEDIA_TYPES[path.suffix])
    for path in sorted(_FOLDER.iterdir())
    if path.suffix in _MEDIA_TYPES
}
# Relative, as all of the page's addresses are, so that a proxy can serve it under a prefix.
_REDIRECTS = {"/": "app", "/app/": "../app"}
OPEN_PATHS = frozenset([*_FILES, *_REDIRECTS])
_HEADERS = {
    # With Trusted Types and no policy, the browser itself refuses to parse a string as HTML.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


def asset_routes() -> list[Route]:
    return [*(Route(path, _redirect) for path in _REDIRECTS), *(Route(path, _file) for path in _FILES)]


async def _file(request: Request) -> Response:
    content, media_type = _FILES[request.scope["path"].strip()]
    return Response(content, headers=_HEADERS, media_type=media_type)


async def _redirect(request: Request) -> Response:
    return RedirectResponse(_REDIRECTS[request.scope["path"].strip()])
