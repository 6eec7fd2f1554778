"""Requests to a hub whose nodes and database may go away under them."""

import httpx2
import mcp

from tests.support.hub import TOKEN
from tests.support.mcp import over_http


class CutOff(Exception):
    """No answer came, or the hub said that its database is away."""


class _Address:
    token = TOKEN

    def __init__(self, url):
        self.url = url


async def request(url, method, path, **options):
    headers = {"Authorization": f"Bearer {TOKEN}"}
    try:
        async with httpx2.AsyncClient(headers=headers, trust_env=False, verify=False, timeout=60) as http:
            response = await http.request(method, url + path, **options)
    except httpx2.TransportError:
        raise CutOff from None
    if response.status_code == 503:
        raise CutOff
    assert response.is_success, f"{method} {path} gave {response.status_code}: {response.text}"
    return response.json()


async def call_tool(url, tool, /, **arguments):
    """The result's text, whether or not the call failed."""
    try:
        async with over_http(_Address(url)) as client:
            result = await client.call_tool(tool, arguments)
    except* (httpx2.TransportError, mcp.MCPError):
        # Before Python 3.11.4, what is raised here would be wrapped in a group.
        result = None
    if result is None:
        raise CutOff
    return result.content[0].text
