"""The route behind the pane's audit button."""

import asyncio

from gridmate.analysis.audit.report import audit_report
from gridmate.protocol.audit import AuditReport
from gridmate.server.api import Call, route


async def read_audit(call: Call) -> AuditReport:
    index = await (await call.mirror()).index()
    return await asyncio.to_thread(audit_report, index)


ROUTES = [route("GET", "/api/workbooks/{id}/audit", read_audit)]
