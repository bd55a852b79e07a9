"""The names that generated C++ gives to a builtin's arguments."""

from nvptxgen.model.lowering import Param


def variable(param: Param) -> str:
    """The variable that holds a constant argument in CodeGen and Sema.

    The `Arg` suffix avoids a clash with LLVM's own names.
    """
    return "".join(word[:1].upper() + word[1:] for word in param.name.split("_")) + "Arg"
