"""Deletes a session, a workbook or a user from SQL and the cache, and tells every node."""

from gridmate.assistant.services import Services
from gridmate.store import sessions, users, workbooks
from gridmate.store.sessions import StoredSession
from gridmate.store.users import User
from gridmate.store.workbooks import Head


async def delete_session(services: Services, session: StoredSession) -> None:
    await services.database.write(sessions.delete_session, session.key)
    await _forget(services, [session])


async def delete_workbook(services: Services, head: Head) -> None:
    its_sessions = await services.database.read(sessions.of_workbook, head.key)
    await services.database.write(workbooks.delete_workbook, head.key)
    services.bus.publish(head.topic, {"deleted": True})
    await services.cache.forget(head.topic)
    await _forget(services, its_sessions)


async def revoke_user(services: Services, user: User) -> None:
    await services.database.write(users.revoke, user.key)
    services.bus.publish(users.TOPIC, {})


async def delete_user(services: Services, user: User) -> None:
    await revoke_user(services, user)
    for head in await services.database.read(workbooks.of_user, user.key):
        await delete_workbook(services, head)
    await services.database.write(users.delete_user, user.key)
    await services.database.scrub()


async def _forget(services: Services, deleted: list[StoredSession]) -> None:
    for session in deleted:
        services.bus.publish(session.topic, {"deleted": True})
    await services.cache.forget(*(session.cache_key for session in deleted))
    await services.memory.strike_deleted()
