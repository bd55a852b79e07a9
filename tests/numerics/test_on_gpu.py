"""How tools/on_gpu.py judges what comes back from a GPU. The interpreter stands in for one."""

import pytest

from gpu_instructions import _RECORD, _function, _trial
from gpu_launches import Launch, Trial
from nvptxgen.judge.evaluator import FloatUnit
from nvptxgen.ptx.lanes import uniform
from nvptxgen.ptx.memory import Memory
from nvptxgen.ptx.parser import parse_module
from nvptxgen.ptx.warp import Warp
from on_gpu import judge

pytestmark = pytest.mark.quick


def buffer_after(form, launch):
    (data,), memory, module = launch.arguments, Memory(), parse_module(_function(0, form))
    for offset, byte in enumerate(data):
        memory.store(uniform(offset), 1, uniform(byte), 1)
    for first in range(0, len(data) // _RECORD.size, 32):
        warp = Warp(module, memory)
        warp.place_in_block(first, launch.threads)
        warp.call(module.functions[launch.kernel], [uniform(0)])
    return bytes(memory.load(uniform(offset), 1, 1)[0] for offset in range(len(data)))


def test_only_a_launch_that_gave_the_right_values_is_clean(model, capsys):
    form = "min.s32 d32, a32, b32"
    trial = _trial(Launch(b"", "k0", 128, ()), form, model.encodings, FloatUnit(model.encodings))
    (launch,) = trial.launches
    assert judge("suite", [trial], {launch.key: [buffer_after(form, launch)]})
    for outcomes, words in (
        ({launch.key: [buffer_after(form.replace("s32", "u32"), launch)]}, "threads differ"),
        ({launch.key: "CUDA_ERROR_ILLEGAL_ADDRESS"}, "ILLEGAL_ADDRESS"),
        ({}, "was not launched"),
    ):
        assert not judge("suite", [trial], outcomes) and words in capsys.readouterr().out
    assert not judge("suite", [Trial("other", left_out="it needs another card")], {})
