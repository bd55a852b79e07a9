"""A fork's life, in seeded steps: hand edits, branches, merges, and every command that writes.

No hand-written line is ever lost, and no command changes which code serves a builtin, but to put
generated code in the place of stock code or of none. After each run that succeeds, the tree has all
that the overlays say. And a run must succeed unless something in the tree is really wrong.
"""

import re
import shutil
import tempfile
from contextlib import chdir
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from fingerprints import stock_text
from forks import (
    SMALL_RELEASES,
    STOCK,
    commit,
    in_tree,
    merge,
    settle_by_taking,
    small_spec,
    take_upstream,
    tree,
)
from nvptxgen import load
from nvptxgen.fork.tree import Tree
from serving import Call, service
from support import commit_all, git, overlay, rows, snapshot, write

MINE = "__nvvm_mulhi_s"
# Most of these run on into the next case, for one value of the flag.
CASE_BODIES = (
    'return served("@");',
    'if (E->Flag)\n      return served("@");',
    'if (E->Flag)\n      return served("@");\n    else\n      return served("@");',
    'for (int I = 0; I < 2; ++I) {\n      note("@");\n      if (E->Flag)\n        return served("@");\n    }',
    'while (true) {\n      if (E->Flag)\n        break;\n      return served("@");\n    }',
    'do {\n      if (E->Flag)\n        continue;\n      return served("@");\n    } while (false);',
    'switch (E->Flag + 1) {\n    case 1:\n      note("@");\n      break;\n    default:\n      return served("@");\n    }',
)  # fmt: skip
EARLY_TESTS = (
    'if (BuiltinID == NVPTX::BI$)\n    note("@");',
    'if (BuiltinID == NVPTX::BI$ && E->Flag)\n    return served("@");',
    'if (BuiltinID != NVPTX::BI$)\n    note("@");',
    'switch (BuiltinID) {\n  case NVPTX::BI$:\n    note("@");\n    break;\n  }',
)
UPSTREAMS_COMMENTS = ("// What a load", "// A string that", "// Loads")
OVERLAYS = ("fork.yaml", "mine.yaml", "theirs.yaml", "fixes.yaml")
WAYS_TO_SETTLE = st.sampled_from(["leave it to sync", "ours", "theirs", "union"])
FUNCTION = re.compile(r"::EmitNVPTXBuiltinExpr\([^{]*{\n")


def words_written():
    files = {n: d for n, d in snapshot("tree").items() if not n.endswith(("lock", "fork.yaml"))}
    return set(re.findall(r"mine\d+", b"".join(files.values()).decode()))


class Life(RuleBasedStateMachine):
    @initialize(adopts=st.booleans())
    def start(self, adopts):
        self.folder, self.count, self.release = (
            tempfile.TemporaryDirectory(),
            0,
            min(SMALL_RELEASES),
        )
        self.written, self.place = set(), chdir(self.folder.name)
        self.place.__enter__()
        self.spec = small_spec()
        Path("upstream").mkdir()
        with chdir("upstream"):
            take_upstream(self.release, with_code=True, spec=self.spec)
            commit_all("tree")
        git("clone", "upstream/tree", "tree")
        for release in SMALL_RELEASES:
            write(self.spec / f"stock/{release}.txt", stock_text([tree()]))
        write("tree/nvptxgen.toml", f'spec = "../spec"\noverlays = {list(OVERLAYS)}\n')
        for name in OVERLAYS:
            overlay("", f"tree/{name}")
        self.must_rebase = False
        self.import_()
        if adopts:
            self.sync(("--adopt",))
            assert {service(tree().codegen).server(name) for name in STOCK} == {"generated"}

    def teardown(self):
        if hasattr(self, "place"):
            self.place.__exit__()
            self.folder.cleanup()

    def named(self, text):
        """Each `@` becomes a word that the tree must go on holding."""
        self.count += 1
        self.written.add(f"mine{self.count}")
        return text.replace("@", f"mine{self.count}")

    def append(self, path, line):
        text = Path(path).read_text() if Path(path).exists() else ""
        head, undef, tail = text.partition("#undef BUILTIN")
        write(path, f"{head}{self.named(line)}\n{undef}{tail}")

    def edit_tree(self, *arguments):
        """Run `sync` or `rebase`, and hold the outcome against what the code does when it runs."""
        files, before = snapshot("tree"), service(tree().codegen)
        done = in_tree(*arguments)
        if done.status:
            assert done.status in (1, 2) and snapshot("tree") == files
            assert self.has_cause_to_refuse(before), done.out + done.err
            return False
        self.must_rebase = False
        after = service(tree().codegen)
        assert not re.search("undeclared identifier|not found", after.errors), after.errors
        if not before.errors:
            assert not after.errors, after.errors
            for (name, flag), old in before.calls.items():
                new = after.calls.get((name, flag), after.calls["__unnamed", flag])
                is_removed = name == MINE and not new.server
                is_adopted = old.server in ("stock", None) and new == Call(old.notes, "generated")
                assert new == old or is_adopted or is_removed, (name, flag, old, new)
        assert after.errors or set(STOCK) <= after.served
        self.assert_that_the_overlays_hold(after)
        assert in_tree("sync", "--check").status == 0
        return True

    def has_cause_to_refuse(self, code):
        """Whether a merge has left hand-written text in conflict, or lost a hand-written case."""
        texts = (path.read_text() for path in (tree().table, tree().codegen, tree().sema))
        conflicts = re.findall(r"(?s)<<<<<<<.*?>>>>>>>", "".join(texts))
        if self.must_rebase or any("mine" in c or "(again)" in c for c in conflicts):
            return True
        if conflicts:
            return False
        described = re.findall(r"__mine\d+", Path("tree/fork.yaml").read_text())
        in_table = re.findall(r"__mine\d+", tree().table.read_text())
        return bool(code.errors) or {*described, *in_table} != {
            n for n in code.served if "mine" in n
        }

    def assert_that_the_overlays_hold(self, code):
        paths = [Path("tree", name) for name in OVERLAYS]
        models = (load(self.spec, self.release, overlays) for overlays in (paths, []))
        (model, stock), table = models, rows(tree().table)
        for row in set(model.table()) - set(stock.table()):
            assert table.get(row.name) == row
        assert model.removed.isdisjoint(table)
        for builtin in model.builtins:
            if builtin.is_overlaid and builtin.is_lowerable and not code.errors:
                assert code.server(builtin.name), builtin.name

    def merge(self, revision, way, command="sync", way_for_the_lock=None):
        """What git or the user drops in a merge is not nvptxgen's loss."""
        commit()
        conflicts = merge(revision)
        ways = {
            name: way for name in conflicts if name.endswith((".def", ".td", ".cpp", ".inc", ".cu"))
        }
        ways = dict.fromkeys(conflicts, way_for_the_lock or way) | ways
        for name, chosen in ways.items():
            if name.endswith(".def") and self.release > 19:
                Path("tree", name).unlink()
            elif chosen != "leave it to sync":
                settle_by_taking(chosen, name)
        self.written &= words_written()
        if not self.edit_tree(command) and "leave it to sync" in ways.values():
            for name in conflicts:
                if Path("tree", name).exists():
                    settle_by_taking("theirs", name)
            self.written &= words_written()
            self.edit_tree(command)
        commit()

    def merge_upstream(self, way, command):
        commit("upstream/tree")
        git("-C", "tree", "fetch")
        self.merge("origin/HEAD", way, command, "ours")

    @rule(where=st.sampled_from(["table", "codegen", "sema"]))
    def comment_by_hand(self, where):
        self.append(getattr(tree(), where), "// @ was here")

    @rule(body=st.sampled_from(CASE_BODIES), place=st.integers(0, 4))
    def builtin_and_case_by_hand(self, body, place):
        forms = {".def": 'BUILTIN(__@, "i", "")', ".td": 'def __@ : NVPTXBuiltin<"int()">;'}
        self.append(tree().table, forms[tree().table.suffix])
        text = tree().codegen.read_text()
        function = FUNCTION.search(text)
        case = self.named(f"  case NVPTX::BI__mine{self.count}:\n    {body}\n")
        labels = list(re.compile(r"(?m)^  case NVPTX::").finditer(text, function.end()))
        at = labels[place % len(labels)].start() if labels else function.end()
        if not labels:
            case = f"  switch (BuiltinID) {{\n{case}  }}\n"
        write(tree().codegen, text[:at] + case + text[at:])

    @rule(test=st.sampled_from(EARLY_TESTS), name=st.sampled_from(STOCK))
    def early_test_by_hand(self, test, name):
        text = tree().codegen.read_text()
        at = FUNCTION.search(text).end()
        write(tree().codegen, text[:at] + self.named(f"  {test.replace('$', name)}\n") + text[at:])

    @rule()
    def copy_a_generated_file(self):
        for path in list(Path("tree").rglob("builtins-*.cu"))[:1]:
            self.append(shutil.copy(path, path.with_stem(f"copy{self.count}")), "// @")

    @rule(gate=st.sampled_from(["ptx63", "sm_70", "[sm_30..sm_62]"]), adds=st.booleans())
    def edit_the_overlay(self, gate, adds):
        path = Path("tree/mine.yaml")
        comments = re.findall(r"(?m)^#.*\n", path.read_text())
        text = f"override: [{{match: __nvvm_fns, gate: {gate}}}]\n"
        if adds:
            text += f"builtins: [{{builtin: {MINE}, returns: s16, args: [s16, s16]}}]\n"
        self.append(overlay(text + "".join(comments), path), "# @")

    @rule(options=st.sampled_from([(), ("--adopt",)]))
    def sync(self, options):
        self.edit_tree("sync", *options)

    @precondition(lambda self: not self.must_rebase)
    @rule()
    def import_(self):
        assert in_tree("import", ".", "-o", "fork.yaml", "--force").status == 0

    @precondition(lambda self: not self.must_rebase)
    @rule()
    def fix(self):
        done = in_tree("fix", "__nvvm_shfl_up_i32", "--breaking", "-o", "fixes.yaml", "--force")
        assert done.status == 0 and "shfl_up" in Path("tree/fixes.yaml").read_text(), done.err
        self.edit_tree("sync")

    @precondition(lambda self: not self.must_rebase)
    @rule(way=WAYS_TO_SETTLE, way_for_the_lock=WAYS_TO_SETTLE, adds=st.booleans())
    def merge_a_colleagues_branch(self, way, way_for_the_lock, adds):
        """Each side adds a builtin, or changes a gate, in an overlay of its own."""
        commit()
        self.count += 1
        branch, path = f"colleague{self.count}", Path("tree/theirs.yaml")
        git("-C", "tree", "checkout", "-b", branch)
        names = [*re.findall(r"__nvvm_theirs\d+", path.read_text()), f"__nvvm_theirs{self.count}"]
        entries = ", ".join(f"{{builtin: {name}, returns: s32}}" for name in names)
        overlay(f"builtins: [{entries}]", path)
        self.edit_tree("sync")
        commit()
        git("-C", "tree", "checkout", "-")
        self.edit_the_overlay("sm_70" if adds else "ptx63", adds)
        self.edit_tree("sync")
        self.merge(branch, way, way_for_the_lock=way_for_the_lock)

    @rule(folder=st.sampled_from([".", "generated"]))
    def generate(self, folder):
        assert in_tree("generate", "-o", folder).status in (0, 1, 2)

    @precondition(lambda self: not self.must_rebase)
    @rule(comment=st.sampled_from(UPSTREAMS_COMMENTS), way=WAYS_TO_SETTLE)
    def merge_an_edit_of_a_comment(self, comment, way):
        path = Tree.at(Path("upstream/tree")).codegen
        write(path, path.read_text().replace(comment, f"{comment} (again)"))
        self.merge_upstream(way, "sync")

    @precondition(lambda self: self.release < max(SMALL_RELEASES) and not self.must_rebase)
    @rule(way=st.sampled_from(["leave it to sync", "theirs"]))
    def merge_the_next_release(self, way):
        self.release += 1
        with chdir("upstream"):
            take_upstream(self.release, with_code=True, spec=self.spec)
        # A rebase may refuse only if the merge can have dropped something that was hand-written.
        self.must_rebase = bool(re.search("mine", tree().codegen.read_text()))
        self.merge_upstream(way, "rebase")

    @invariant()
    def nothing_is_lost(self):
        assert self.written <= words_written()


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=10, stateful_step_count=10, phases=[Phase.generate])
