"""A proposal's warnings for a file that is edited through a hub, by a caller who offers no undo."""

from gridmate.protocol.proposals import ProposedEdit

# All of a warning from these words on tells what an undo would do.
_ABOUT_UNDO = " Undo brings back "


def without_undo(edit: ProposedEdit) -> ProposedEdit:
    warnings = []
    for warning in edit.warnings:
        message, _, _ = warning.message.partition(_ABOUT_UNDO)
        warnings.append(warning.model_copy(update={"message": message}))
    return edit.model_copy(update={"warnings": warnings})
