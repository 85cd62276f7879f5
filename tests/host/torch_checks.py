"""The stand-in for `torch_npu`. `test_run.py` runs these under `grade run -m pytest`."""

import copy

import catlass.tla as tla
import pytest
import torch

from simulator.errors import KernelError
from simulator.frontends.host.observer import Observer, observing
from tests.host.vector_kernels import triple


def test_a_bf16_product_on_the_device_is_a_kernels_to_the_last_bit():
    import pypto

    @pypto.frontend.jit
    def square(a: pypto.Tensor(), out: pypto.Tensor()):
        pypto.set_cube_tile_shapes([128, 128], [64, 64], [128, 128])
        out[:] = a @ a

    a = torch.randn(384, 384, generator=torch.Generator().manual_seed(0)).bfloat16().npu()
    square(a, out := torch.empty_like(a))
    assert torch.equal(out, a @ a) and torch.equal(out, torch.matmul(a, a))


def test_torch_npu_is_there_with_or_without_its_import():
    assert torch.npu.is_available()
    import torch_npu

    torch_npu.npu.set_device("npu:0")
    torch.npu.current_stream().synchronize()
    assert torch.npu.get_device_properties(0).cube_core_num == 32


@pytest.mark.parametrize(
    "move",
    [
        lambda t: t.npu(),
        lambda t: t.to("npu:0"),
        lambda t: t.to(device=torch.device("npu"), dtype=torch.float32),
        lambda t: t.to(torch.ones(1, device="npu")),
        lambda t: torch.as_tensor(t.numpy(), device="npu"),
    ],
)
def test_moving_a_tensor_copies_it(move):
    host = torch.ones(3)
    device = move(host)
    back = device.cpu()
    device += 1
    assert (host.tolist(), back.tolist(), device.tolist()) == ([1] * 3, [1] * 3, [2] * 3)
    assert (device.is_npu, device.device.type, back.is_npu, back.device.type) == (True, "npu", False, "cpu")
    assert device.npu() is device


def test_results_stay_on_the_device():
    x = torch.arange(4.0, device="npu")
    assert all(each.is_npu for each in (x + 1, x[1:], torch.zeros_like(x), torch.ones(2, device=x.device)))
    assert repr(x[:2]) == "tensor([0., 1.], device='npu:0')"
    assert f"{x.sum():.1f}" == "6.0"


def test_the_default_device_may_be_the_npu():
    torch.set_default_device("npu")
    inside = torch.ones(1)
    assert torch.get_default_device().type == "npu"
    torch.set_default_device("cpu")
    assert copy.deepcopy(inside).is_npu
    assert not torch.ones(1).is_npu
    torch.set_default_device(None)


def test_empty_memory_is_not_zero():
    assert torch.empty(5, device="npu").isnan().all()


def test_seeds_and_generators_repeat():
    def draw():
        torch.npu.manual_seed(3)
        generator = torch.Generator(device="npu").manual_seed(4)
        assert isinstance(generator, torch.Generator)
        return torch.rand(2, device="npu").tolist(), torch.rand(2, device="npu", generator=generator).tolist()

    assert draw() == draw()


def test_modules_and_gradients_work():
    x = torch.ones(2, device="npu", requires_grad=True)
    layer = torch.nn.Linear(2, 1).npu()
    layer(x).sum().backward()
    assert x.grad.tolist() == layer.weight[0].tolist()


def test_a_kernel_writes_into_a_slice_in_place():
    x, y = torch.rand(4, 64, device="npu"), torch.zeros(6, 64, device="npu")
    tensors = [tla.from_dlpack(each, layout_tag=tla.arch.RowMajor) for each in (x, y[2:])]
    tla.compile(triple, *tensors, None)(*tensors, block_num=2)
    torch.testing.assert_close(y, torch.cat([torch.zeros(2, 64).npu(), 3 * x]), rtol=0, atol=0)


@tla.kernel
def widen(source: tla.Tensor, target: tla.Tensor):
    target[0] = source[0].to(tla.Float32)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.int8, torch.int64])
def test_types_that_numpy_has_or_lacks(dtype):
    source, target = torch.tensor([-3]).to(dtype), torch.zeros(1)
    tensors = [tla.from_dlpack(each, layout_tag=tla.arch.RowMajor) for each in (source, target)]
    tla.compile(widen, *tensors)(*tensors)
    assert target.item() == -3


def test_a_transposed_tensor_is_named():
    x = torch.rand(64, 64, device="npu")
    tensors = [tla.from_dlpack(each, layout_tag=tla.arch.RowMajor) for each in (x, x.clone().t())]
    with pytest.raises(tla.TlaExecutionError, match="y is not contiguous"):
        tla.compile(triple, *tensors, None)(*tensors)


def test_a_tensor_is_dense_and_cannot_become_fractal():
    import torch_npu

    torch.npu.config.allow_internal_format = True
    x = torch_npu.npu_format_cast(torch.ones(4, 8, pin_memory=True).npu(), torch_npu.Format.ND)
    assert torch_npu.get_npu_format(x) == 2 and x.tolist() == [[1] * 8] * 4
    with observing(Observer()), pytest.raises(KernelError, match="unsupported.*FRACTAL_NZ"):
        torch_npu.npu_format_cast(x, torch_npu.Format.FRACTAL_NZ)
