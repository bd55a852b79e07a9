"""Faults end in a clear message, with no file half written. test_audit.py has Ctrl-C on a sweep."""

import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support import (
    COMMAND,
    ROOT,
    cuda_sdk,
    execute,
    llvm_bin,
    nvptxgen,
    program,
    snapshot,
    tools,
    wrapper,
    write,
)

FAULTS = {
    "hangs": ("exec sleep 600", "did not finish"),
    "is killed": ("kill -9 $$", "Killed"),
    "prints rubbish": (r"printf '\377\0\033%{\n'; exit 0", ""),
}


@pytest.fixture
def old_output():
    assert nvptxgen("generate", "--llvm=19").status == 0
    return snapshot("out")


@pytest.mark.parametrize("fault", FAULTS)
def test_a_clang_that_fails_at_once(clang, fault):
    script, cause = FAULTS[fault]
    done = nvptxgen("check", "--timeout=1", "--clang", broken(script))
    assert (
        done.status == 2
        and done.err.count("\n") == 1
        and "broken --version: " in done.err
        and cause in done.err
    )


def broken(script):
    path = write(Path.cwd() / "broken", f"#!/bin/bash\n{script}\n")
    path.chmod(0o755)
    return path


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("step", ["-emit-llvm -o", "-x ir"])
def test_a_clang_that_fails_at_a_later_step(clang, step, fault):
    tools()
    script, cause = FAULTS[fault]
    faulty = wrapper(clang, before=f'[[ "$*" = *"{step}"* ]] && {{ {script}; }}')
    done = nvptxgen("check", "__nvvm_redux_sync_add", "--timeout=3", "--clang", faulty)
    assert done.status == 1 and "__nvvm_redux_sync_add" in done.out and cause in done.out


@pytest.mark.parametrize("fault", FAULTS)
def test_a_ptxas_that_fails(fault):
    options = ("--timeout=3", "--llvm-bin", llvm_bin(22), "--ptxas", broken(FAULTS[fault][0]))
    done = nvptxgen("check", "__nvvm_redux_sync_add", *options)
    assert done.status == 2 and done.err.endswith("broken does not answer as ptxas does\n")


def test_a_disk_that_fills_up(old_output):
    done = execute(
        *COMMAND,
        "generate",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2),
    )
    assert (
        done.status == 2
        and done.err.startswith("nvptxgen: error: out/")
        and done.err.endswith("File too large\n")
    )
    assert snapshot("out") == old_output


def test_a_read_only_folder(old_output):
    Path("out/clang/lib/Headers").chmod(0o555)
    # Root writes anywhere until it gives up that power.
    prefix = (program("setpriv"), "--bounding-set=-dac_override") if os.geteuid() == 0 else ()
    done = execute(*prefix, *COMMAND, "generate")
    assert done.status == 2 and done.err.endswith("nvptx_mma.h: Permission denied\n"), done.err
    assert snapshot("out") == old_output


def test_ctrl_c_between_two_files(old_output, monkeypatch):
    replace, calls = Path.replace, []

    def interrupted(self, target):
        calls.append(target)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", interrupted)
    done = nvptxgen("generate")
    assert (done.status, done.err) == (130, "nvptxgen: interrupted\n")
    assert snapshot("out") == old_output


def test_a_closed_pipe_and_a_full_one():
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "list"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "list"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (
        2,
        b"nvptxgen: error: output: No space left on device\n",
    )


def test_runs_at_once_leave_the_output_of_one(old_output):
    runs = [subprocess.Popen([*COMMAND, "generate", f"--llvm={n}"]) for n in (19, 22, 22, 19)]
    assert [run.wait() for run in runs] == [0] * 4
    assert snapshot("out") in (old_output, snapshot(ROOT / "out"))


def test_a_short_write_is_an_error_when_output_is_unbuffered():
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    with Path("list.txt").open("w") as output:
        command = (sys.executable, "-B", "-u", "-m", "nvptxgen", "list")
        done = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, preexec_fn=limit)
    assert done.returncode == 2 and b"File too large" in done.stderr


def test_running_out_of_memory():
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))

    with Path("nvptxgen.toml").open("w") as config:
        config.truncate(400 << 20)
    done = execute(*COMMAND, "list", preexec_fn=limit)
    assert done.status == 2 and "Traceback" not in done.err, done.err


def test_a_nul_in_a_path():
    write("nvptxgen.toml", 'spec = "a\\u0000b"\nbaseline = "a\\u0000b"')
    for arguments in (["list"], ["generate", "-o", "a\0b"]):
        done = nvptxgen(*arguments)
        assert done.status == 2 and "error" in done.err


@pytest.mark.parametrize(
    ("flag", "command"),
    [
        ("spir64", ["import", "CLANG", "-o", "fork.yaml"]),
        ("-fsyntax-only -fno-spell", ["audit", "--overlay=mma-sync", "__nvvm_mma_m8n8k4_*f64"]),
    ],
)
def test_a_clang_that_dies_is_not_taken_to_lack_or_to_have_a_builtin(clang, flag, command):
    faulty = wrapper(clang, before=f'[[ "$*" = *"{flag}"* ]] && kill -9 $$')
    words = [faulty if word == "CLANG" else word for word in command]
    done = nvptxgen(*words, *(["--clang", faulty] if "audit" in command else []))
    assert done.status == 2 and "stopped before the end" in done.err, done.err


@pytest.mark.parametrize("script", ["kill -9 $$", "echo 'ptxas fatal : No memory' >&2; exit 255"])
def test_a_header_function_on_which_ptxas_dies_is_a_finding(clang, script):
    sdk = cuda_sdk().root
    Path("sdk/bin").mkdir(parents=True)
    for path in (*sdk.iterdir(), *(sdk / "bin").iterdir()):
        if path.name not in ("bin", "ptxas"):
            Path("sdk", path.relative_to(sdk)).symlink_to(path)
    # The first such input is nvcc's code.
    dies = f"[[ $input = *popc.b32* ]] && ! mkdir {Path.cwd()}/seen 2>&- && {{ {script}; }}"
    wrapper(sdk / "bin/ptxas", before=dies).rename("sdk/bin/ptxas")
    options = ("--cuda-path=sdk", "--clang", clang, "--gpu-arch=sm_80", "--format=json")
    done = nvptxgen("audit", "--headers", "__popc", "__clz", *options)
    assert [(f["builtin"], f["kind"]) for f in done.json["findings"]] == [
        ("__popc", "header-fails")
    ]
