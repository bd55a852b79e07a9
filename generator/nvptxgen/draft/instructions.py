"""`draft --ptx` and `draft --cccl`: from instructions to the text of an overlay.

The table of the ISA proposes several entries for each instruction, and gives its effects. ptxas
shows which proposal is right, on which targets it is legal, and which constants it takes. Similar
entries are then folded into one entry with axes.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import count
from typing import NamedTuple

from nvptxgen.draft.assembling import Accepted, Assembler
from nvptxgen.draft.folding import Folded
from nvptxgen.draft.measure import RunAll
from nvptxgen.draft.opcode_folding import Named, Words, builtin_name, fold, mapping_yaml
from nvptxgen.draft.proposals import Proposal, guessed_proposals, proposals
from nvptxgen.draft.text import Drafted, added_to, draft_text
from nvptxgen.emit.overlay import flow, scalar
from nvptxgen.emit.overlay_editing import OverlayText
from nvptxgen.loader.isa_rules import STRONGEST, table_effects
from nvptxgen.loader.load import entries_of, parse_document
from nvptxgen.loader.meaning import NO_EFFECT
from nvptxgen.loader.schema import ASM
from nvptxgen.loader.vocabulary import IDENTIFIER, Vocabulary
from nvptxgen.model.entry import Entry
from nvptxgen.model.errors import ToolAbsent, UserError
from nvptxgen.model.gate import Gate
from nvptxgen.model.gate_words import describe, gate_words, parse_condition
from nvptxgen.model.release import Model
from nvptxgen.model.variant import Effect
from nvptxgen.ptx.errors import PtxError
from nvptxgen.ptx.instruction import Instruction
from nvptxgen.ptx.isa import Isa
from nvptxgen.ptx.parser import parse_instruction
from nvptxgen.ptx.signatures import Signature
from nvptxgen.toolchain.tools import Tools

_BANNER = (
    "Drafted by nvptxgen. The effects and the names are from its table of the ISA. The gates, and "
    "which operands and constants an opcode takes, were observed in ptxas. Hold them against the "
    "PTX ISA, above all where a comment says 'Guessed', and then delete `observed`."
)
_UNKNOWN_EFFECTS = "the table of the ISA lacks its effects, so it has the strongest"


class Request(NamedTuple):
    """An instruction to draft.

    If it has operands, the entry's operands must have the same shape.
    """

    instruction: Instruction
    signatures: tuple[Signature, ...] = ()
    """Lists of operands to try after those of the table."""


def read_requests(isa: Isa, words: Sequence[str]) -> tuple[dict[str, Request], dict[str, str]]:
    """The request for each of `words`, and the cause for each that cannot be parsed."""
    requests, failures = {}, {}
    for word in (" ".join(each.split()) for each in words):
        register = isa.register(word)
        try:
            instruction = parse_instruction(f"mov.{register.type} d, {word}" if register else word)
        except PtxError as error:
            failures[word] = str(error)
            if word[:1].isupper():
                failures[word] += "; PTX writes a mnemonic in lower case"
            elif word.startswith("%"):
                failures[word] = f"the table of the ISA lacks it; write 'mov.TYPE d, {word}'"
        else:
            requests[word] = Request(replace(instruction, guard=None))
    return requests, failures


@dataclass
class InstructionDraft:
    tools: Tools
    model: Model
    vocabulary: Vocabulary
    isa: Isa
    run_all: RunAll

    @cached_property
    def _assembler(self) -> Assembler:
        if not self.tools.assemblers:
            raise ToolAbsent(
                "drafting an instruction needs ptxas; install the extra 'ptxas' "
                "(pip install 'nvptxgen[ptxas]') or name one with --ptxas PATH"
            )
        return Assembler(self.tools, self.model.release.grid, self._entry, self.run_all)

    def _entry(self, proposal: Proposal) -> Entry:
        """Load a proposal as an unexposed entry, since this release may have no target for it."""
        settings = {
            "name": "proposal",
            "exposed": "no",
            "lower": f"{{as: {ASM}}}",
            "returns": proposal.returns,
            "args": mapping_yaml(proposal.args),
            "immediates": mapping_yaml(proposal.immediates),
            "ptx": scalar(proposal.ptx),
        }
        text = draft_text("", [(Folded({k: v for k, v in settings.items() if v}, []), ())], {})
        document = parse_document(text, "the draft")
        return entries_of(document, self.vocabulary, self.model.release, self.isa)[0]

    def _accepted(
        self, requests: Mapping[str, Request]
    ) -> tuple[dict[str, Accepted], dict[str, str]]:
        assembler = self._assembler
        found, failures = assembler.first_accepted(
            {word: proposals(self.isa, *request) for word, request in requests.items()}
        )
        rest = {word: each.instruction for word, each in requests.items() if word not in found}
        guessed, others = assembler.first_accepted(
            {word: guessed_proposals(instruction) for word, instruction in rest.items()}
        )
        found |= guessed
        for word, instruction in rest.items():
            cause = failures.get(word) or others.get(word) or "no list of operands has this shape"
            near = get_close_matches(instruction.opcode.mnemonic, self.isa.mnemonics, 1, 0.75)
            if near and near != [instruction.opcode.mnemonic]:
                cause += f"; did you mean '{near[0]}'?"
            failures[word] = cause
        failures = {word: cause for word, cause in failures.items() if word not in found}
        failures |= assembler.unassembled(found)
        return {w: found[w] for w in requests if w not in failures}, failures

    def _completed(self, proposal: Proposal, entry: Entry, gate: Gate) -> Proposal:
        """Add a proposal's effects and gate, and drop its operands if they are the default."""
        effects, is_known = table_effects(self.isa, proposal.ptx)
        if not is_known:
            effects = STRONGEST
            proposal = replace(proposal, guesses=(*proposal.guesses, _UNKNOWN_EFFECTS))
        measured = {"effects": flow([each for each in Effect if each in effects] or NO_EFFECT)}
        if (needs := _gate_yaml(gate, self._assembler.judged)) != "[]":
            measured["needs"] = needs
        if not gate & self.model.release.targets:
            measured["if-available"] = "yes"
        if self._instruction_of(replace(proposal, operands="")) == _instruction(entry):
            proposal = replace(proposal, operands="")
        return replace(proposal, measured=measured)

    def _instruction_of(self, proposal: Proposal) -> Instruction | None:
        try:
            return _instruction(self._entry(proposal))
        except UserError:
            return None

    def _named(
        self, drafted: Mapping[str, Proposal], entries: Mapping[str, Entry]
    ) -> tuple[dict[str, Named], dict[str, str]]:
        """A name for each proposal, and the cause for each that cannot be named.

        A proposal that duplicates an entry of the model, or an earlier proposal, is dropped.
        """
        holders: dict[str, Entry] = {
            entry.name: entry for entry in (*self.model.entries, *self.model.without_target)
        }
        named, failures = {}, {}
        for word, proposal in sorted(drafted.items(), key=lambda each: len(each[1].args)):
            entry = entries[word]
            for suffix in _suffixes(proposal, holders):
                name = builtin_name(proposal.opcode, suffix)
                if not IDENTIFIER.fullmatch(name):
                    failures[word] = f"its name would be too long: {name}"
                elif holders.setdefault(name, entry) is entry:
                    named[word] = Named(proposal, suffix)
                elif _identity(holders[name]) != _identity(entry):
                    continue
                break
        return {word: named[word] for word in drafted if word in named}, failures

    def unjudged(self) -> str:
        """The spec's SMs and PTX versions that no installed ptxas knows, in words."""
        grid, judged = self.model.release.grid, self._assembler.judged
        sms = [sm for sm in grid.everywhere.sms if sm not in judged.sms]
        ptxs = [ptx for ptx in grid.everywhere.ptxs if ptx not in judged.ptxs]
        newer = [describe(grid.box(ptxs=ptxs))] if ptxs else []
        return ", ".join([*map(str, sms), *newer])

    def draft(
        self,
        requests: Mapping[str, Request],
        failures: Mapping[str, str],
        existing: OverlayText | None = None,
    ) -> Drafted:
        """Draft an overlay for the requests.

        `failures` holds the requests that have already failed. `existing` is one of the model's
        overlays, to which the new entries are added.
        """
        found, refused = self._accepted(requests)
        unjudged = self.unjudged()
        if unjudged:
            refused = {
                w: f"{why} (no installed ptxas knows {unjudged})" for w, why in refused.items()
            }
        gates = self._assembler.gates(found)
        drafted = {
            word: self._completed(proposal, found[word].entry, gates[word])
            for word, proposal in self._assembler.with_legal_constants(found, gates).items()
        }
        named, unnamed = self._named(drafted, {word: each.entry for word, each in found.items()})
        failures = {**failures, **refused, **unnamed}
        words: Words = {}
        entries = list(fold(list(named.values()), words))
        banner = _BANNER
        if unjudged:
            banner += f" No installed ptxas knows {unjudged}, so there the gates are not judged."
        text = draft_text(banner, entries, failures, words, marks_each=bool(existing))
        known = len(drafted) - len(named) - len(unnamed)
        return Drafted(added_to(existing, text), len(named), failures, known, unjudged)


def _gate_yaml(gate: Gate, judged: Gate) -> str:
    """A measured gate as the ISA would state it, with a PTX version beside each SM."""
    grid = gate.grid
    # Ignore an SM that was renamed before the instruction was introduced, so that it does not
    # become an exception to "and later".
    current = (sm for sm in judged.sms if judged.ptxs_of(sm)[-1] >= gate.ptxs[0])
    lists = []
    for words in gate_words(gate, judged & grid.box(current)):
        if len(words) == 1 and "sm_" in words[0]:
            oldest = (gate & parse_condition(grid, words[0])).ptxs[0]
            words += [str(oldest)] if oldest != judged.ptxs[0] else []
        lists.append(f"[{', '.join(words)}]")
    return lists[0] if len(lists) == 1 else f"[{', '.join(lists)}]"


def _instruction(entry: Entry) -> Instruction | None:
    operation = entry.variants[0].operation
    return operation.instruction if operation else None


def _identity(entry: Entry) -> Hashable:
    """A key that is equal for two drafts of one instruction, whatever their argument names."""
    instruction = _instruction(entry)
    return instruction and instruction.opcode, entry.prototype.encoded.replace("I", "")


def _suffixes(proposal: Proposal, holders: Mapping[str, Entry]) -> Iterator[str]:
    """Suffixes to try for a builtin's name, best first.

    A second form of an opcode is named after an argument that it adds.
    """
    register = proposal.operands.partition("%")[2]
    stem = f"_{register.replace('.', '_')}" if register else ""
    yield stem
    first = holders[builtin_name(proposal.opcode, stem)]
    if _instruction(first):
        theirs = {param.name for param in first.params}
        yield from (f"{stem}_with_{name}" for name in proposal.args if name not in theirs)
    else:
        yield f"{stem}_{ASM}"
    yield from (f"{stem}_{number}" for number in count(2))
