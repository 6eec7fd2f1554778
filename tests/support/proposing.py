"""A scripted model's proposals, and what it is told of them."""

from tests.support.fake_claude_script import Call
from tests.support.wire import text_of


def proposing(*edits, summary="A change"):
    """Each edit is a range, a kind and a content."""
    listed = [{"range": at, "kind": kind, "content": content} for at, kind, content in edits]
    return Call("propose_edits", {"summary": summary, "edits": listed})


def last_results(model):
    return text_of(model.requests[-1]["messages"][-1])
