"""The one way in which PTX fails to be read or run."""


class PtxError(Exception):
    """The parser or the interpreter cannot take this code. That says nothing of its rightness."""
