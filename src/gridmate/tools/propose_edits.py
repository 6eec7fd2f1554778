"""The tool that asks for edits, and what a model is told of a proposal: in full when it ends, and in a line later."""

import asyncio
from collections.abc import Sequence

from gridmate.analysis.audit.checks import failing_checks, new_failures_first
from gridmate.context.change_text import write_changes
from gridmate.context.index import WorkbookIndex
from gridmate.proposals.edits import Request, describe_kinds
from gridmate.proposals.plan import MAX_CELLS
from gridmate.protocol.proposals import Proposal, ProposedEdit, Remark
from gridmate.text.escape import one_line, quoted
from gridmate.text.phrases import count, some
from gridmate.tools.results import capped, described
from gridmate.tools.tool import WorkbookTool
from gridmate.tools.view import View
from gridmate.workbook.comparison import Differences

_DESCRIPTION = f"""\
Asks for edits to the workbook, and returns once they are written and read back, or refused. The result says what \
the cells then hold and what moved. Put all that belongs to one change in one call, up to {MAX_CELLS:,} cells. Edits \
apply in order: after an insert or a delete, write addresses and formulas as they will be by then. Name each sheet. \
When you add a row or column to a table, extend its totals in the same call.
{describe_kinds()}"""

_CHANGES_TOKENS = 3_000
_NOTES_TOKENS = 1_000
_MOST_CHECKS = 5
_MOST_EDITS = 8
_OUTCOMES = {
    "pending": "Not written: it waits for the user.",
    "approved": "Approved, and not yet written.",
    "writing": "Being written.",
    "applied": "Written, and read back.",
    "partial": "Only partly written.",
    "failed": "Nothing was written.",
    "unconfirmed": "It is not known how much was written.",
    "rejected": "The user rejected it. Nothing was written.",
    "expired": "Nothing was written.",
    "cancelled": "The user stopped the reply. Nothing was written.",
}
_ADVICE = {
    "partial": "Tell the user what is missing.",
    "failed": "Tell the user why.",
    "unconfirmed": "Tell the user to look at the cells, and do not say that they were written.",
    "rejected": "Do not propose it again unless the reason asks for another way.",
}
_IF_EXPIRED = "Say so briefly, and do not propose it again in this reply: the user has a button for that."
_NEVER_SHOWN = "The user has not been asked. Take the changes below into account, and propose it anew if it still fits."


class ProposeEdits(Request, WorkbookTool):
    name = "propose_edits"
    description = _DESCRIPTION
    writes = True

    def title(self) -> str:
        return f"Propose: {self.summary}"

    async def lines(self, view: View) -> list[str]:
        return await asyncio.to_thread(tell, *await view.propose(self))


def tell(proposal: Proposal, index: WorkbookIndex, change: Differences, if_expired: str = _IF_EXPIRED) -> list[str]:
    """`change` is all that has happened since the model last knew the workbook."""
    advice = _ADVICE.get(proposal.status, "")
    if proposal.status == "expired":
        advice = if_expired if proposal.revision else _NEVER_SHOWN
    lines = [f"{_outcome(proposal)} {advice}".strip()]
    if declined := _declined(proposal):
        lines.append(f"The user left these edits out, so they were not written: {_list(declined)}")
    if result := proposal.result:
        if result.written:
            lines.append(f"{count(result.written, 'cell')} now as asked.")
        lines += map(one_line, result.notes)
        lines += _remarks("The workbook holds something else", result.differing, len(result.differing))
        lines += _remarks("New errors", result.errors, result.error_count)
        lines += _slips(proposal) + _notes(proposal) if result.written else []
    if not change.is_empty:
        lines += [
            "The workbook's changes since you last saw it:",
            write_changes(index, change, _CHANGES_TOKENS).rstrip(),
        ]
    if result and (failing := new_failures_first(index, failing_checks(index), change)):
        lines.append("Checks that fail now:")
        for finding, is_old in failing[:_MOST_CHECKS]:
            lines.append(described(index, finding.region) + (" (it failed before too)" if is_old else ""))
    return lines


def _slips(proposal: Proposal) -> list[str]:
    """What the accepted edits may have left for the model to mend."""
    slips = []
    for edit in proposal.edits:
        messages = [warning.message for warning in edit.warnings if warning.kind in ("circular", "left_out", "moves")]
        messages += [need.message for need in edit.needs if not proposal.edits[need.edit].accepted]
        if edit.accepted:
            slips += [one_line(f"{edit.range}: {message}") for message in messages]
    if not slips:
        return []
    return [f"Warnings that its preview gave ({len(slips):,}). Mention them:", *slips[:_MOST_EDITS]]


def _notes(proposal: Proposal) -> list[str]:
    notes = [one_line(f"{edit.range}: {note}") for edit in proposal.edits if edit.accepted for note in edit.notes]
    return capped(notes, len(notes), "The user was shown them.", _NOTES_TOKENS)


def history_line(proposal: Proposal) -> str:
    if proposal.undo:
        spared = proposal.result.spared if proposal.result else []
        left = f" Left as they were: {one_line(some([each.subject for each in spared]))}." if spared else ""
        for lack in proposal.result.lacking[:_MOST_EDITS] if proposal.result else ():
            left += f" {one_line(lack.subject)} {one_line(lack.message)}."
        if proposal.status == "applied":
            return f"The user later undid this reply's edits.{left}"
        return f"The user later tried to undo this reply's edits. {_outcome(proposal)}{left}"
    declined = _declined(proposal)
    edits = _list([edit for edit in proposal.edits if edit not in declined])
    left_out = f" The user left out: {_list(declined)}." if declined else ""
    return f"Proposed {quoted(proposal.summary)}: {edits}. {_outcome(proposal)}{left_out}"


def _outcome(proposal: Proposal) -> str:
    if not proposal.reason:
        return _OUTCOMES[proposal.status]
    if proposal.status == "cancelled":
        return f"Nothing was written. {one_line(proposal.reason)}"
    reason = f"Their reason: {quoted(proposal.reason, 2_000)}" if proposal.status == "rejected" else proposal.reason
    return f"{_OUTCOMES[proposal.status]} {one_line(reason)}"


def _declined(proposal: Proposal) -> list[ProposedEdit]:
    return [] if proposal.status == "rejected" else [edit for edit in proposal.edits if not edit.accepted]


def _list(edits: Sequence[ProposedEdit]) -> str:
    lines = []
    for edit in edits:
        content = f" {quoted(edit.content, 120)}" if edit.content else ""
        lines.append(f"{one_line(edit.range)} {edit.kind}{content}")
    return some(lines, _MOST_EDITS)


def _remarks(title: str, remarks: Sequence[Remark], total: int) -> list[str]:
    if not remarks:
        return []
    return [f"{title} ({total:,}):", *(one_line(f"{each.subject} {each.message}") for each in remarks)]
