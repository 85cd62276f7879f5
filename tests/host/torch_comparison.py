"""Compares the stand-in for `torch_npu` with PyTorch itself. `test_run.py` runs this under `grade run`.

Values come from the CPU. Where a result lives comes from the "meta" device, which follows a card's rules.
"""

import copy
import io
import pickle
import warnings

import numpy as np
import pytest
import torch
from torch.overrides import get_testing_overrides
from torch.utils._pytree import tree_leaves

from simulator.frontends.host.torch_random import may_draw

# Their results are undefined or opaque, or depend on where the tensor is.
NOT_COMPARED = ("empty", "data_ptr", "storage", "device", "cpu", "type", "resize", "share", "set_")
NOT_COMPARED += ("lstsq", "fbgemm", "mkldnn")
OPERANDS = [(torch.float32, 1), (torch.float32, 2), (torch.uint8, 1), (torch.int64, 2), (torch.bool, 1)]
OPERANDS += [(torch.bfloat16, 2), (torch.float16, 1)]


def outcome(function, dtype, count, device):
    """Returns what a call gives and then its arguments, and whether it drew from the CPU's stream."""
    arguments = [torch.tensor([[2, 1], [0, 1 + n]]).to(dtype).to(device) for n in range(count)]
    state = torch.default_generator.manual_seed(0).get_state()
    with warnings.catch_warnings(action="ignore"):
        leaves = tree_leaves([function(*arguments), arguments])
    return leaves, not torch.equal(state, torch.get_rng_state())


def test_every_function_and_method_gives_the_cpus_values_on_the_device():
    compared, differences = set(), []
    for function in [*get_testing_overrides(), torch.rand_like, torch.randn_like, torch.Tensor.normal_]:
        name = getattr(function, "__name__", "_")
        is_collective = "distributed" in str(getattr(function, "__module__", ""))
        if name[0] == "_" or is_collective or any(part in name for part in NOT_COMPARED):
            continue
        for dtype, count in OPERANDS:
            try:
                expected, is_random = outcome(function, dtype, count, "cpu")
            except Exception:  # It takes other operands.
                continue
            compared.add(function)
            try:
                found, drew = outcome(function, dtype, count, "npu")
                assert not drew and may_draw(name) >= is_random
                for ours, theirs in zip(found, expected, strict=True):
                    if isinstance(theirs, torch.Tensor):
                        assert ours.is_npu and (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape)
                    if isinstance(theirs, torch.Tensor | int | float) and not is_random:
                        ours = ours.cpu() if isinstance(ours, torch.Tensor) else ours
                        torch.testing.assert_close(ours, theirs, equal_nan=True)
            except Exception as error:
                differences.append((name, dtype, count, repr(error)[:80]))
    assert not differences, "\n".join(map(str, differences))
    assert len(compared) > 700


def loaded(value, **options):
    torch.save(value, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()), **options)


def moved_layer(device):
    return torch.nn.BatchNorm1d(2).to(device)


@pytest.mark.parametrize(
    "expression",
    [
        "there.copy_(here)",
        "here.type_as(there)",
        "here.int().type_as(there)",
        "here.view_as(there)",
        "here.expand_as(there)",
        "there.reshape_as(here)",
        "here.to(there)",
        "there.to(torch.int8)",
        "there.new_zeros(2, device='cpu')",
        "there.new_tensor([1])",
        "here.new_ones(2, device=device)",
        "there * here[0]",
        "here[0] * there",
        "there[torch.tensor([0])]",
        "torch.asarray(here, device=device)",
        "torch.asarray([1, 2], device=device)",
        "torch.asarray(there)",
        "torch.asarray(there, copy=True)",
        "torch.as_tensor(there, dtype=torch.int8)",
        "torch.as_tensor(here, device=device)",
        "torch.tensor([1.0], device=device, requires_grad=True)",
        "torch.zeros_like(there, device='cpu')",
        "torch.zeros_like(here, device=device)",
        "torch.add(there, 1, out=there)",
        "torch.sort(there).indices",
        "here.requires_grad_().to(device)",
        "there.data",
        "there[1:]._base",
        "copy.copy(there)",
        "copy.deepcopy(torch.nn.Parameter(there))",
        "moved_layer(device).weight",
        "moved_layer(device).running_mean",
        "moved_layer(device).half().state_dict()['bias']",
        "(there.requires_grad_().sum().backward(), there.grad)[1]",
        "torch.autograd.grad(there.requires_grad_().sum(), there)[0]",
    ],
)
def test_a_result_lives_where_it_would_with_another_device(expression):
    def facts(device):
        here, there = torch.ones(2), torch.ones(2, device=device)
        result = eval(expression, globals(), {"here": here, "there": there, "device": device})
        places = [each.device.type == device for each in (result, here, there)]
        kinds = result.dtype, result.is_leaf, result.requires_grad, isinstance(result, torch.nn.Parameter)
        return places, kinds, result is here, result is there

    assert facts("npu") == facts("meta")


@pytest.mark.parametrize(
    "expression",
    [
        "torch.zeros(2).copy_(there)",
        "there.type_as(torch.ones(1))",
        "there.to(torch.ones(1))",
        "there.type(torch.FloatTensor)",
        "torch.asarray(there, device='cpu')",
        "torch.as_tensor(there, device='cpu')",
        "loaded(there, map_location='cpu')",
    ],
)
def test_what_comes_back_to_the_host_is_a_copy(expression):
    there = torch.ones(2, device="npu")
    back = eval(expression)
    there += 1
    assert there.is_npu and type(back) is torch.Tensor and back.tolist() == [1, 1]


@pytest.mark.parametrize("convert", [torch.asarray, torch.as_tensor])
def test_an_array_that_goes_to_the_device_is_copied(convert):
    array = np.ones(2, np.float32)
    convert(array, device="npu").zero_()
    convert(torch.from_numpy(array), device="npu").zero_()
    assert array.tolist() == [1, 1]


def test_a_saved_tensor_remembers_its_device_and_names_no_class_of_ours():
    there, here = torch.arange(4, device="npu").bfloat16(), torch.ones(2)
    whole, part, host = loaded([there, there[2:], here])
    part += 1
    assert (whole.is_npu, part.is_npu, host.is_npu, whole.tolist()) == (True, True, False, [0, 1, 3, 4])
    assert loaded(here, map_location="npu:0").is_npu and not here.is_npu
    assert pickle.loads(pickle.dumps(there)).is_npu and b"simulator" not in pickle.dumps(there)
    assert not loaded(there.cpu()).is_npu
    weight = loaded(moved_layer("npu").weight)
    assert weight.is_npu and isinstance(weight, torch.nn.Parameter)


def test_a_module_comes_back_to_the_host_and_trains_on_the_device():
    layer = torch.nn.Linear(2, 1)
    twin = copy.deepcopy(layer).npu()
    for each in (layer, twin):
        each(torch.ones(2, device=each.weight.device)).sum().backward()
        torch.optim.SGD(each.parameters(), 0.5).step()
    assert type(twin.cpu().weight) is torch.nn.Parameter and not twin.weight.grad.is_npu
    assert torch.equal(twin.weight, layer.weight)


@pytest.mark.parametrize("shape", [(), (0,), (2,), (2, 3), (2, 2, 2)])
@pytest.mark.parametrize("dtype", [torch.float32, torch.int32])
def test_a_tensor_prints_as_on_the_cpu_with_its_device(shape, dtype):
    here = torch.ones(shape, dtype=dtype)
    assert repr(here.npu()).replace(", device='npu:0'", "") == repr(here)
    assert "'npu:0', dtype=torch.int32)" in repr(here.int().npu())


def test_the_device_has_a_random_stream_of_its_own():
    def draws(between):
        torch.manual_seed(5)
        between()
        return torch.rand(3).tolist(), torch.rand(3, device="npu").tolist()

    host, device = draws(lambda: None)
    assert host == torch.rand(3, generator=torch.Generator().manual_seed(5)).tolist() != device
    assert device == torch.rand(3, device="npu", generator=torch.Generator("npu").manual_seed(5)).tolist()
    assert draws(lambda: torch.rand(9))[1] == device
    for on_device in (
        lambda: torch.randint(9, (9,), device="npu"),
        lambda: torch.nn.Linear(3, 3, device="npu"),
        lambda: torch.nn.functional.dropout(torch.ones(9).npu()),
        lambda: torch.npu.manual_seed(6),
    ):
        after = draws(on_device)
        assert after[0] == host and after[1] != device
    assert (torch.initial_seed(), torch.npu.initial_seed()) == (5, 6)
    torch.npu.set_rng_state(state := torch.npu.get_rng_state())
    first = torch.rand(2, device="npu")
    torch.npu.set_rng_state(state)
    assert torch.equal(first, torch.rand(2, device="npu"))
