"""A failure of git is git's own error, and no setting of the user's changes what is read."""

import os
from pathlib import Path

import pytest

from forks import stock_fork
from nvptxgen.toolchain.git import GitFailure, History
from support import commit_all, git, nvptxgen, write

FILE = Path("repository/größe.cpp")


def commit(*options):
    git("-C", "repository", "add", "-A")
    git("-C", "repository", "commit", "-m", "Next", *options)


@pytest.fixture
def history():
    """Four commits: a file is added, deleted, added again and edited."""
    commit_all(write(FILE, "first\n").parent)
    FILE.unlink()
    commit()
    for text in ("second\n", "third\n"):
        write(FILE, text)
        commit()
    return History.of(FILE.parent)


def answers(history):
    return [
        history.parents("HEAD"),
        history.merge_base("HEAD", "HEAD~2"),
        history.last_changes([FILE], 2),
        history.first_addition("HEAD", FILE),
        history.first_addition("HEAD~3", FILE),
        history.text("HEAD~1", FILE),
        history.text("HEAD~2", FILE),
        history.commit("MERGE_HEAD"),
        history.edited_since("HEAD~1", history.files("HEAD~1")),
    ]


def test_no_setting_changes_an_answer(history, monkeypatch):
    head, second, deleted, first = git("-C", "repository", "log", "--format=%h").split()
    right = [[second], deleted, [head, second], second, first, "second\n", "", None, {FILE.name}]
    assert answers(history) == right
    settings = """color.ui=always core.abbrev=20 core.quotePath=true log.showSignature=true
        log.follow=true log.showRoot=false log.decorate=full format.pretty=raw diff.renames=copies
        diff.orderFile=absent diff.relative=true i18n.logOutputEncoding=UTF-16 alias.log=status
        status.showUntrackedFiles=no diff.external=false"""
    for setting in settings.split():
        git("-C", "repository", "config", *setting.split("="))
    commit_all(write("other/file", "").parent)
    monkeypatch.setenv("GIT_DIR", str(Path("other/.git").absolute()))
    monkeypatch.setenv("GIT_INDEX_FILE", str(Path("other/.git/index").absolute()))
    monkeypatch.setenv("GIT_GLOB_PATHSPECS", "1")
    monkeypatch.setenv("GIT_TRACE", "/dev/stdout")
    assert answers(history) == right


def test_what_does_not_exist_is_no_failure(history):
    git("-C", "repository", "checkout", "--orphan", "apart")
    assert (history.commit("HEAD"), history.last_changes([FILE], 1)) == (None, [])
    commit()
    assert history.merge_base("HEAD", "HEAD@{0}") == history.commit("HEAD")
    (other,) = set(git("-C", "repository", "branch", "--format=%(refname:short)").split()) - {
        "apart"
    }
    assert history.merge_base("HEAD", other) is None
    assert history.text("HEAD", Path("repository/absent")) == ""
    assert history.first_addition("HEAD", Path("repository/absent")) is None


def test_a_lost_object_is_not_an_absent_file(history):
    blob = history.files("HEAD")[FILE.name].blob
    Path("repository/.git/objects", blob[:2], blob[2:]).unlink()
    with pytest.raises(GitFailure, match=blob):
        history.text("HEAD", FILE)


def test_edits_that_git_status_would_not_show(history):
    files = history.files("HEAD")
    os.utime(FILE, (1, 1))
    assert history.edited_since("HEAD", files) == set()
    git("-C", "repository", "update-index", "--assume-unchanged", FILE.name)
    write(FILE, "fourth\n")
    write("repository/new/file", "")
    assert history.edited_since("HEAD", files) == {FILE.name, "new/file"}


def test_a_checkout_of_another_owner(monkeypatch):
    stock_fork(19)
    commit_all("tree")
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write("config", "").absolute()))
    history = History.of(Path("tree"))
    for question in (history.commit, history.parents, history.files):
        with pytest.raises(GitFailure, match=r"dubious ownership.*safe\.directory"):
            question("HEAD")
    done = nvptxgen("diff", "git:HEAD", "tree")
    assert done.status == 2 and "dubious ownership" in done.err
    write("config", f"[safe]\ndirectory = {history.top}\n")
    assert history.commit("HEAD")
