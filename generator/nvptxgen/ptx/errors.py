"""How PTX fails to be read or run."""


class PtxError(Exception):
    """The parser or the interpreter cannot take this code. That says nothing of its rightness."""


class RunTooLong(PtxError):
    """The code was still running at the interpreter's limit of instructions."""
