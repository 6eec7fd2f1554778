"""Exports from Claude and ChatGPT."""
