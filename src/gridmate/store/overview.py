"""What memory holds for a session, in one query, so that a turn skips those that would find nothing."""

from typing import NamedTuple

from sqlalchemy import bindparam, func, select
from sqlalchemy.ext.asyncio import AsyncConnection

from gridmate.protocol.memory import Profile
from gridmate.store.memory_tables import blocks, profiles, sources
from gridmate.store.postings import Corpus
from gridmate.store.sessions import StoredSession


class Overview(NamedTuple):
    corpus: Corpus
    has_other_sources: bool
    has_blocks: bool
    profile: Profile


_OVERVIEW = select(
    func.sum(sources.c.passages),
    func.sum(sources.c.terms),
    func.count().filter(sources.c.session_key.is_distinct_from(bindparam("session"))),
    select(blocks.c.id).where(blocks.c.user_key == bindparam("user")).exists(),
    select(profiles.c.profile).where(profiles.c.user_key == bindparam("user")).scalar_subquery(),
).where(sources.c.workbook_key == bindparam("workbook"))


async def read_overview(connection: AsyncConnection, session: StoredSession) -> Overview:
    values = {"user": session.user_key, "workbook": session.workbook_key, "session": session.key}
    passages, terms, others, has_blocks, profile = (await connection.execute(_OVERVIEW, values)).one()
    corpus = Corpus(session.workbook_key, int(passages or 0), int(terms or 0))
    return Overview(corpus, others > 0, has_blocks, Profile.model_validate(profile or {}))
