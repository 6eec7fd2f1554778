"""Feeds damaged input to the project's parsers. Each must give a result or a `Refusal`, in bounded time and memory."""
