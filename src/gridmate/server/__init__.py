"""The Starlette app: the WebSocket hub, the HTTP routes and signing in."""
