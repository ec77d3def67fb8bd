"""The built designer: one page and its assets."""

import os
from pathlib import Path

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

from prepline.server.access import needs

router = APIRouter(include_in_schema=False)
# Stated here, because Windows takes them from a registry that often has them wrong.
_MEDIA_TYPES = {
    ".js": "text/javascript",
    ".css": "text/css",
    ".svg": "image/svg+xml",
    ".woff2": "font/woff2",
}


def build_folder() -> Path:
    return Path(os.environ.get("PREPLINE_WEB_BUILD") or Path(__file__).parent / "static")


@router.get("/")
@needs("anyone")
async def page() -> FileResponse:
    if not (index := build_folder() / "index.html").is_file():
        raise HTTPException(503, "The designer has not been built. Run `npm run build` in web/.")
    return FileResponse(index)


@router.get("/assets/{name}")
@needs("anyone")
async def asset(name: str) -> FileResponse:
    found = {path.name: path for path in build_folder().glob("assets/*")}.get(name)
    if not found:
        raise HTTPException(404, "There is no such file.")
    # Each name holds a hash of the contents.
    forever = {"Cache-Control": "private, max-age=31536000, immutable"}
    return FileResponse(found, media_type=_MEDIA_TYPES.get(found.suffix), headers=forever)
