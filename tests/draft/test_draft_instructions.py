"""`draft --ptx` and `draft --cccl`, against real ptxas. The expected gates are the ISA's."""

import random
import sysconfig
from pathlib import Path

import pytest

from nvptxgen.draft.cccl import read_cccl
from nvptxgen.draft.opcode_folding import Named, builtin_name, fold
from nvptxgen.draft.proposals import proposals
from nvptxgen.draft.text import draft_text
from nvptxgen.loader.load import SpecFolder, entries_of, parse_document
from nvptxgen.loader.selection import Selection
from nvptxgen.loader.vocabulary import Vocabulary
from nvptxgen.model.gate_words import describe
from nvptxgen.ptx.isa import packaged_isa
from nvptxgen.ptx.parser import parse_instruction
from plugins import check
from support import need, nvptxgen, tools, write

MMA = "mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32"
OPCODES = (
    *("tanh.approx.f32", "tanh.approx.f16", "tanh.approx.bf16x2", "lop3.b32", "%clock_hi"),
    *("min.f32 d, a, b, c", "min.f32", "ld.global.L2::cache_hint.v2.f64", MMA),
    *("cp.async.cg.shared.global", "frobnicate.b32", "add.nonsense.f32", "ADD.f32"),
)


def drafted(path="new.yaml"):
    folder = SpecFolder()
    model = folder.model(22, [folder.overlay(path)], Selection(families=["drafted"]))
    return {b.name.removeprefix("__nvvm_"): b for b in (*model.builtins, *model.without_target)}


def test_opcodes_become_entries_and_those_that_ptxas_refuses_get_its_words():
    tools()
    done = nvptxgen("draft", "--llvm=22", "-j2", "--ptx", *OPCODES, "-o", "new.yaml")
    assert done.status == 1
    assert "frobnicate.b32: ptxas: Not a name of any known instruction" in done.out
    assert "add.nonsense.f32: ptxas: Unknown modifier '.nonsense'" in done.out
    assert "lower case" in done.out
    found = drafted()
    assert {name: describe(b.isa_gate) for name, b in found.items() if "tanh" in name} == {
        "tanh_approx_f32": "sm_75+ with ptx70+",
        "tanh_approx_f16": "sm_75+ with ptx70+",
        "tanh_approx_bf16x2": "sm_90+ with ptx78+",
    }
    assert describe(found["min_f32_with_c"].isa_gate) == "sm_100+ with ptx88+"
    assert describe(found["min_f32"].isa_gate) == "any target"
    assert found["lop3_b32"].immediates[0].values == range(256)
    assert list(found["cp_async_cg_shared_global"].immediates[0].values) == [16]
    assert found["mov_u32_clock_hi"].variants[0].operation.is_volatile
    assert [p.memory.length for p in found[MMA.replace(".", "_")].params] == [4, 4, 2, 4]
    assert found["ld_global_L2_cache_hint_v2_f64"].prototype.encoded == "V2dvC*1ULLi"
    assert len(found) == 10 and all(builtin.is_observed for builtin in found.values())
    text = Path("new.yaml").read_text()
    assert text.count("name: __nvvm_tanh") == 1 and "Guessed:" not in text


@pytest.mark.matrix
def test_drafted_entries_pass_the_plugin_suite_and_force_adds_only_what_is_new():
    tools()
    assert nvptxgen("draft", "--llvm=22", "--ptx", *OPCODES[:5], "-o", "new.yaml").status == 0
    before = Path("new.yaml").read_text()
    again = nvptxgen("draft", "--llvm=22", "--force", "-o", "new.yaml", "--ptx", *OPCODES[:10])
    assert again.status == 0 and "5 more builtins" in again.out
    assert set(before.splitlines()) <= set(Path("new.yaml").read_text().splitlines())
    names = [builtin.name for builtin in drafted().values()]
    done = check("plugin", 22, "--require=ptxas", "--overlay=new.yaml", *names)
    assert (done.status, done.json["skipped"], len(done.json["checked"])) == (0, [], 10)


HEADER = r"""
#if __cccl_ptx_isa >= 600
  asm("fence.sc.cluster;" : : : "memory");
  asm("add.rn.f32 %0, %1, %2;" : "=f"(__sum) : "f"(__left), "f"(__right));
  asm("{\n\t.reg .pred P_OUT; \n\t"
      "testp.normal.f64 P_OUT, %1; \n\t"
      "selp.b32 %0, 1, 0, P_OUT; \n}"
      : "=r"(__isNormal) : "d"(__someValue));
  asm volatile("st.shared.v2.b32 [%0], {%1, %2};"
      : : "r"(__as_ptr_smem(__dstMem)), "r"(__values[0]), "r"(__values[1]) : "memory");
  asm("not an instruction at all!;" : : );
#endif // __cccl_ptx_isa >= 600
"""


def test_cccl_forms_that_the_model_lacks_are_drafted_even_if_the_table_lacks_them_too(spec):
    older = min(tools().assemblers, key=lambda ptxas: ptxas.newest_ptx)
    need(len(tools().assemblers) > 1, "an older ptxas")
    spec.edit("ptx/instructions.yaml", '  testp: {effects: none, operands: "p, a"}\n', "")
    write("cuda/include/cuda/__ptx/instructions/generated/some.h", HEADER.replace("\n", "\r\n"))
    options = ("--llvm=22", "--spec", spec.path, "--ptxas", older.path)
    done = nvptxgen("draft", "--cccl", "cuda", *options, "-o", "new.yaml")
    assert done.status == 1 and "some.h:11:1: cannot read" in done.out
    assert "left out 2" in done.err and "so there the gates are not judged" in done.err
    testp = drafted()["testp_normal_f64"]
    assert testp.signature == "bool __nvvm_testp_normal_f64(double some_value)"
    assert drafted()["st_shared_v2_b32"].prototype.encoded == "vv*3V2Ui"
    text = Path("new.yaml").read_text()
    assert text.count("# Guessed: the table of the ISA lacks its effects") == 1
    assert "effects: [convergent, volatile, side-effect, barrier]" in text


@pytest.mark.quick
def test_each_asm_statement_of_cccl_is_read_or_named():
    write(
        "generated/some.h",
        '// An asm("trap;") in a comment.\nasm("exit;");\n'
        "#if __cccl_ptx_isa >= 930 && __cccl_ptx_isa < 950\n"
        '__asm__ __volatile__("fence.sc.cta;" : : );\nasm(TEXT);\n'
        "#endif // __cccl_ptx_isa >= 930\n",
    )
    forms, unread = read_cccl(Path())
    assert [(str(each.instruction), each.ptx) for each in forms.values()] == [("fence.sc.cta", 930)]
    assert [at.line for at, _ in unread] == [2, 5]


@pytest.mark.matrix
def test_every_form_of_the_installed_cccl_is_drafted_and_then_none_is_left():
    cuda = Path(sysconfig.get_path("purelib"), "nvidia/cu13")
    need((cuda / "include/cccl").is_dir() and tools(), "CCCL's headers")
    command = ("draft", "--llvm=22", "--timeout=60", "--cccl", cuda, "-o", "new.yaml")
    assert nvptxgen(*command).status == 0 and len(drafted()) > 2500
    again = nvptxgen(*command, "--force")
    assert again.status == 0 and "no builtin to add" in again.out


def test_with_no_ptxas_the_extra_is_named_and_nothing_is_written(monkeypatch):
    monkeypatch.setattr("nvptxgen.toolchain.tools._PTXAS_IN_WHEELS", ())
    monkeypatch.setenv("PATH", "")
    done = nvptxgen("draft", "--ptx", "tanh.approx.f32", "-o", "new.yaml")
    assert done.status == 2 and "nvptxgen[ptxas]" in done.err and not Path("new.yaml").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ((), "say what to draft"),
        (("llvm.nvvm.*", "--ptx", "trap"), "with one of"),
        (("--cccl", "."), "does not hold CCCL's headers"),
    ],
)
def test_a_wrong_command_line_is_refused(arguments, words):
    done = nvptxgen("draft", "--llvm=22", "-o", "new.yaml", *arguments)
    assert done.status == 2 and words in done.err


@pytest.mark.parametrize("seed", range(6))
def test_folded_entries_give_exactly_the_builtins_that_went_in(seed, model):
    chance = random.Random(seed)
    columns = [
        ["ld", "ldu"],
        ["", "global", "shared::cta", "shared::cluster"],
        ["", "nc"],
        ["", "L1::evict_last", "L1::no_allocate", "cg"],
        ["", "v2", "v4"],
        ["b8", "s16", "b32", "f32", "f16x2", "u64"],
    ]
    texts = {".".join(filter(None, map(chance.choice, columns))) for _ in range(12 + 8 * seed)}
    wanted = [proposals(packaged_isa(), parse_instruction(text))[0] for text in sorted(texts)]
    vocabulary_layers = SpecFolder().layers(22)

    def built(groups):
        words = {}
        folded = [entry for group in groups for entry in fold([Named(p, "") for p in group], words)]
        document = parse_document(draft_text("", folded, {}, words), "folded.yaml")
        entries = entries_of(document, Vocabulary([*vocabulary_layers, document]), model.release)
        facts = [(e.name, e.signature, str(e.variants[0].operation)) for e in entries]
        return sorted(facts), len(folded)

    (together, count), (apart, _) = built([wanted]), built([each] for each in wanted)
    assert together == apart and count < len(wanted)
    assert [name for name, _, _ in apart] == sorted(builtin_name(p.opcode) for p in wanted)
