"""Serves the inspector's files. They hold no data and need no key. The page asks for a key if the API needs one."""

from importlib.resources import files

from fastapi import APIRouter, Response

from memfold_schemas.errors import NotFound

router = APIRouter(include_in_schema=False)

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILES = {file.name: file for file in (files("memfold_server") / "inspector").iterdir()}
PATHS = frozenset(("/", *(f"/inspector/{name}" for name in _FILES)))
_HEADERS = {
    # These headers stop injected markup from running or sending anything, and stop other sites from framing the page.
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


@router.get("/")
def inspector() -> Response:
    return inspector_file("index.html")


@router.get("/inspector/{name}")
def inspector_file(name: str) -> Response:
    if name not in _FILES:
        raise NotFound("There is no such file.")
    return Response(_FILES[name].read_bytes(), media_type=_TYPES[name.rpartition(".")[2]], headers=_HEADERS)
