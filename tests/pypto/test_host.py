"""What a host script may do beside calling a `jit` kernel."""

import numpy as np
import pytest

from simulator.errors import KernelError
from simulator.frontends.host.causes import cause_of
from tests.pypto.harness import pypto


def launch(*arrays):
    pypto.runtime._device_run_once_data_from_host(*map(pypto.from_torch, arrays))


def test_a_function_block_is_traced_and_then_launched():
    x, y = (pypto.tensor([20, 9], pypto.DT_FP32) for _ in "xy")
    with pypto.function("halves", x, y):
        pypto.set_vec_tile_shapes(8, 8)
        for row in pypto.loop(0, 20, 16):
            y[row:, :] = x[row : row + 16, :] * (2.0 if pypto.cond(row == 0) else 3.0)
    a, out = np.arange(180, dtype=np.float32).reshape(20, 9), np.zeros((20, 9), np.float32)
    launch(a, out)
    assert np.array_equal(out, np.vstack([2 * a[:16], 3 * a[16:]]))
    for wrong in ([a], [a[:4], out], [a.astype(np.float16), out]):
        with pytest.raises(KernelError, match="invalid-kernel"):
            launch(*wrong)


def test_a_block_that_failed_leaves_nothing_to_launch():
    x = pypto.tensor([-1, 9], pypto.DT_FP32)
    with pytest.raises(KernelError, match="unsupported"), pypto.function("dynamic", x):
        pass
    with pytest.raises(KernelError, match="no kernel to launch"):
        launch()


@pytest.mark.parametrize(
    ("script", "code"),
    [
        ("found = []; assert found; open(found[0] + '/merged_swimlane.json')", "unsupported"),
        ("import pypto._utils", "unsupported"),
        ("import pypto.nonsense", None),
        ("assert 1 + 1 == 3", None),
    ],
)
def test_a_script_that_needs_the_vendors_files_or_modules_is_unsupported(script, code):
    with pytest.raises((AssertionError, ImportError)) as raised:
        exec(script, {})
    assert getattr(cause_of(raised.value), "code", None) == code


def test_a_mask_may_be_kept_in_bytes_but_a_signed_number_may_not():
    @pypto.frontend.jit
    def invert(x: pypto.Tensor([], pypto.DT_BOOL), out: pypto.Tensor([], pypto.DT_BOOL)):
        pypto.set_vec_tile_shapes(2, 64)
        out.move(pypto.logical_not(x))

    x = np.arange(128).reshape(2, 64) % 3 == 0
    invert(x, out := np.full((2, 64), 7, np.uint8))
    np.testing.assert_array_equal(out, ~x)
    with pytest.raises(KernelError, match="annotated as"):
        invert(x, out.view(np.int8))
