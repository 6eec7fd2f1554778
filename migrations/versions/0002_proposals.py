"""Proposals, and the ranges that are locked against them."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "proposals",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("session_key", sa.BigInteger(), nullable=False),
        sa.Column("reply", sa.Text(), nullable=False),
        sa.Column("revision", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.Double(), nullable=False),
        sa.Column("record", sa.LargeBinary(), nullable=False),
        sa.Column("steps", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["session_key"], ["chat_sessions.key"], ondelete="CASCADE"),
    )
    op.create_index("proposals_of_reply", "proposals", ["session_key", "reply"])
    op.create_table(
        "locks",
        sa.Column("workbook_key", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("version", sa.BigInteger(), nullable=False),
        sa.Column("ranges", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["workbook_key"], ["workbooks.key"], ondelete="CASCADE"),
    )
