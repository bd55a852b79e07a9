from nvptxgen.cli import sync_command
from nvptxgen.verdict import Verdict


class Options(sync_command.TreeOptions):
    command = "rebase"
    example = "../llvm-project --dry-run"


def run(options: Options) -> Verdict:
    return sync_command.run(options)
