"""The errors of the PTX parser and the interpreter."""


class PtxError(Exception):
    """The parser or the interpreter cannot handle this code, which may still be correct PTX."""


class RunTooLong(PtxError):
    """The code was still running at the interpreter's limit of instructions."""
