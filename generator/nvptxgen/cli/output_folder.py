"""Reports the files that a command deleted or set aside in its output folder."""

from nvptxgen.cli.common import note
from nvptxgen.emit.folder import FolderState


def report_losses(state: FolderState) -> None:
    for path in state.deleted:
        print(f"deleted: {path}")
    for path, copy in state.set_aside.items():
        note(f"{path} had no checksum to show whether it was edited; its old text is in {copy}")
