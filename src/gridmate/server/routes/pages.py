"""The add-in's pages and files, which are open to all, under a content security policy, and how they sign in."""

import mimetypes
from pathlib import Path

from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from gridmate.errors import Code, Refusal
from gridmate.protocol.routes import Account, SignIn
from gridmate.server.routes.api import Call, route
from gridmate.settings import Settings

STATIC = Path(__file__).parents[1] / "static"

# Python takes types from Windows' registry, where some programs call these plain text. No browser would then use them.
mimetypes.add_type("text/javascript", ".js")
mimetypes.add_type("text/css", ".css")
mimetypes.add_type("text/html", ".html")

_OFFICE_SCRIPTS = ["https://appsforoffice.microsoft.com", "https://ajax.aspnetcdn.com"]
_OFFICE_FRAMES = [
    "https://*.officeapps.live.com",
    "https://*.sharepoint.com",
    "https://onedrive.live.com",
    "https://*.office.com",
    "https://*.cloud.microsoft",
]


def content_security_policy(settings: Settings, *, in_office: bool) -> str:
    issuer = ["/".join(settings.oidc_issuer.split("/")[:3])] if settings.oidc_issuer and in_office else []
    directives = {
        "default-src": ["'self'"],
        "script-src": ["'self'", *(_OFFICE_SCRIPTS if in_office else [])],
        "connect-src": ["'self'", *issuer],
        # Fluent, Univer and office.js all add their styles at run time.
        "style-src": ["'self'", "'unsafe-inline'"],
        "img-src": ["'self'", "data:", "blob:"],
        "object-src": ["'none'"],
        "base-uri": ["'none'"],
        "form-action": ["'none'"],
        "frame-ancestors": [*_OFFICE_FRAMES, *settings.frame_ancestors] if in_office else ["'none'"],
    }
    return "; ".join(" ".join([name, *sources]) for name, sources in directives.items())


async def page(request: Request) -> Response:
    name = request.url.path.strip("/")
    if not (file := STATIC / f"{name}.html").is_file():
        raise Refusal(
            Code.NOT_FOUND, "The add-in's pages were not built. Run scripts/start, or install Gridmate again."
        )
    policy = content_security_policy(request.app.state.hub.services.settings, in_office=name != "playground")
    headers = {"Content-Security-Policy": policy, "Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
    return FileResponse(file, headers=headers)


async def home(request: Request) -> Response:
    return RedirectResponse("/playground")


async def how_to_sign_in(request: Request) -> Response:
    settings: Settings = request.app.state.hub.services.settings
    sign_in = SignIn(issuer=settings.oidc_issuer, client_id=settings.oidc_audience, scope=settings.oidc_scope)
    return JSONResponse(sign_in.model_dump())


async def read_account(call: Call) -> Account:
    return Account(id=str(call.user.key), name=call.user.name)


ROUTES = [
    Route("/", home),
    Route("/signin.json", how_to_sign_in),
    route("GET", "/api/account", read_account),
    *(Route(f"/{name}", page) for name in ("taskpane", "playground", "diagnostics")),
    Mount(
        "/assets",
        StaticFiles(directory=STATIC / "assets", check_dir=False),
        middleware=[Middleware(GZipMiddleware, compresslevel=1)],
    ),
]
