"""Every route of the hub."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute, WebSocketRoute

from gridmate.errors import Refusal
from gridmate.server import (
    audit_routes,
    file_routes,
    health_routes,
    memory_routes,
    page_routes,
    proposal_routes,
    session_routes,
    source_routes,
    workbook_routes,
)
from gridmate.server.api import failure
from gridmate.server.connection import serve_socket
from gridmate.server.guard import Guard
from gridmate.server.hub import Hub

ROUTES: list[BaseRoute] = [
    WebSocketRoute("/ws", serve_socket),
    *health_routes.ROUTES,
    *workbook_routes.ROUTES,
    *session_routes.ROUTES,
    *proposal_routes.ROUTES,
    *audit_routes.ROUTES,
    *memory_routes.ROUTES,
    *source_routes.ROUTES,
    *file_routes.ROUTES,
    *page_routes.ROUTES,
]


def create_app(hub: Hub) -> Guard:
    app = Starlette(routes=ROUTES, exception_handlers=dict.fromkeys((Refusal, HTTPException, Exception), failure))
    app.state.hub = hub
    return Guard(app, hub.services.settings.public_urls)
