"""A small fork that is a git clone of a small upstream, and the steps that its owner takes."""

from contextlib import chdir
from pathlib import Path

from fingerprints import stock_text
from forks import commit, in_tree, small_spec, take_upstream, tree
from serving import service
from support import commit_all, git, overlay, snapshot, write

ATOMIC, LOAD = "__nvvm_atom_add_gen_d", "__hmma_m16n16k16_ld_a"
OWN = "__acme_mine"


def edit(path, old, new):
    assert old in path.read_text()
    write(path, path.read_text().replace(old, new, 1))


def succeeds(*arguments):
    done = in_tree(*arguments)
    assert done.status == 0, done.out + done.err
    return done.out


def refuses(*arguments):
    before = snapshot("tree")
    done = in_tree(*arguments)
    assert done.status == 1 and snapshot("tree") == before, done.out + done.err
    assert "in line" not in done.out
    return done.err


def servers(*names):
    found = service(tree().codegen)
    assert not found.errors, found.errors
    return {found.server(name) for name in names}


def move_upstream(release, rename=ATOMIC):
    spec = Path("spec").absolute()
    Path("upstream").mkdir(exist_ok=True)
    with chdir("upstream"):
        take_upstream(release, with_code=True, spec=spec)
        edit(tree().codegen, ATOMIC, rename)


def clone(release=21, *, rename=ATOMIC):
    """A fork of a small upstream, whose code the spec knows as stock.

    The spec is a small one, unless the test has made a copy of the whole.
    """
    if not Path("spec").exists():
        small_spec()
    move_upstream(release, rename)
    commit_all("upstream/tree")
    git("clone", "upstream/tree", "tree")
    for number in (19, 20, 21):
        write(f"spec/stock/{number}.txt", stock_text([tree()]))
    write("tree/nvptxgen.toml", 'spec = "../spec"\noverlays = ["fork.yaml"]\n')
    overlay("", "tree/fork.yaml")
    succeeds("import", ".", "-o", "fork.yaml", "--force")
    commit()


def add_own_case(body='return served("mine");', before="  // Loads"):
    forms = {".def": f'BUILTIN({OWN}, "i", "")\n', ".td": f'def {OWN} : NVPTXBuiltin<"int()">;\n'}
    head, undef, tail = tree().table.read_text().partition("#undef BUILTIN")
    write(tree().table, head + forms[tree().table.suffix] + undef + tail)
    edit(tree().codegen, before, f"  case NVPTX::BI{OWN}:\n    {body}\n{before}")
