"""The files that the playground opens, the sample and the user's own, and those that it gives back."""

from functools import cache

from starlette.datastructures import UploadFile
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from gridmate.analysis.workers import with_worker
from gridmate.errors import Code, Refusal
from gridmate.file_host.download.stages import downloaded_file
from gridmate.files.playground import opened_file
from gridmate.files.sample import SAMPLE
from gridmate.server.routes.api import Call, route

READING_SECONDS = 90


async def uploaded_workbook(call: Call) -> tuple[bytes, str]:
    """Its content and its name."""
    async with call.files(most=1) as (upload,):
        return await upload.read(), (upload.filename or "Workbook")[:255]


async def open_file(call: Call) -> Response:
    content, name = await uploaded_workbook(call)
    opened = await with_worker("files", lambda worker: worker.call(opened_file, content, name), READING_SECONDS)
    return Response(opened, media_type="application/json")


async def download_file(call: Call) -> Response:
    async with call.request.form(max_files=2) as form:
        grid, upload = form.get("grid"), form.get("file")
        if not isinstance(grid, UploadFile) or isinstance(upload, str):
            raise Refusal(Code.INVALID, "Send multipart/form-data, with files in the fields named grid and file.")
        state = await grid.read()
        original = await upload.read() if upload else None
    # Its worker ends with the job, since the grid has the cells of excluded sheets too.
    made = await with_worker(None, lambda worker: worker.call(downloaded_file, original, state), READING_SECONDS)
    return Response(made, media_type="application/json")


def sample_file(request: Request) -> Response:
    return FileResponse(SAMPLE, headers={"Cache-Control": "no-cache"})


def open_sample(request: Request) -> Response:
    """Open to all, like the page, so that a browser that is not yet paired has a grid to look at."""
    return Response(_sample(), media_type="application/json")


@cache
def _sample() -> bytes:
    return opened_file(SAMPLE.read_bytes(), SAMPLE.name)


ROUTES = [
    Route("/sample.json", open_sample),
    Route("/sample.xlsx", sample_file),
    route("POST", "/api/files", open_file, upload=True),
    route("POST", "/api/files/download", download_file, upload=True),
]
