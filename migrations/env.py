"""Run by `gridmate.store.migrate`, which brings its own connection, transaction and lock."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], transactional_ddl=True)
context.run_migrations()
