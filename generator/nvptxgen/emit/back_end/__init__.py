"""Writes what LLVM needs for a new intrinsic, in the form that its reviewers ask for.

| Module | Writes |
|---|---|
| `records` | The intrinsic's record, for IntrinsicsNVVM.td |
| `instructions` | Its instruction and pattern, for NVPTXIntrinsics.td, gated by `predicates` |
| `llc_tests` | Its test of llc |
| `usage` | Its section of the back end's manual |

The text is generated one overlay entry at a time. `loops` turns an entry's axes into `foreach`
loops, and `tablegen` lays the loops out. `idioms` holds the TableGen names that differ from tree to
tree. `sync` puts the text in marked regions, and `sync --patches` puts the same text next to the
tree's related definitions.
"""

RECORDS = "llvm/include/llvm/IR/IntrinsicsNVVM.td"
INSTRUCTIONS = "llvm/lib/Target/NVPTX/NVPTXIntrinsics.td"
USAGES = ("llvm/docs/NVPTXUsage.rst", "llvm/docs/NVPTXUsage.md")
"""The back end's manual. A tree has it in one of these two forms."""
