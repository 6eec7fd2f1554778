"""Checks each `[[Inputs!B4=9.5%]]` of a reply against its cell: once when the reply ends, and whenever it is sent."""

from gridmate.assistant.citations.verdicts import Cited, find_citations, judge

__all__ = ["Cited", "find_citations", "judge"]
