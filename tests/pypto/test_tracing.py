"""What a loop, a branch and a variable mean, and what the lowering makes of the tile shapes."""

import numpy as np
import pytest

import grader
from simulator.compiler.lowering.ordering import Ordering
from simulator.errors import KernelError
from tests.pypto.harness import kernel, pypto, run

A = np.arange(48, dtype=np.float32).reshape(6, 8)


def result(body, shape=A.shape, **known):
    out = np.full(shape, -1, np.float32)
    run(f"V(8, 8)\n{body}", known, a=A, out=out)
    return out


def test_a_loops_body_is_traced_once_so_a_python_counter_stands_still():
    out = result("row = 0\nfor i in pypto.loop(6):\n    out[row:, :] = a[i : i + 1]\n    row += 1")
    np.testing.assert_array_equal(out, np.vstack([A[5:], -np.ones((5, 8))]))


def test_a_tensor_that_a_loop_rebinds_is_carried():
    out = result("x = a[0:1]\nfor i in pypto.loop(1, 6):\n    x = x + a[i : i + 1]\nout[:] = x", (1, 8))
    np.testing.assert_array_equal(out[0], A.sum(0))


def test_branches_work_in_a_plain_helper_and_in_a_parsed_one():
    def plain(a, out):
        for i in pypto.loop(3):
            out[i] = a[i] * (2.0 if pypto.cond(i == 1) else 3.0 if pypto.cond(pypto.is_loop_end(i)) else 1.0)

    @pypto.frontend.function
    def parsed(a: pypto.Tensor(), out: pypto.Tensor()):
        for i in pypto.loop(5, 2, -1):
            if i % 2 == 0:
                out[i] = a[i] * 5.0
            else:
                out[i] = a[i] * min(i, 4)

    out = result("plain(a, out)\nparsed(a, out)", plain=plain, parsed=parsed)
    np.testing.assert_array_equal(out, A * np.array([1, 2, 3, 3, 5, 4])[:, None])


def test_loop_unroll_covers_each_index_once():
    body = "for i, n in pypto.loop_unroll(6, unroll_list=[4]):\n"
    body += "    out[i:, :] = a[i : i + n] + out[i : i + n] * n"
    np.testing.assert_array_equal(result(body), A - np.array([4, 4, 4, 4, 1, 1])[:, None])


def test_only_the_valid_part_of_a_view_is_reduced_and_written():
    out = result("part = a[4:9, 5:21]\nout[0:, :] = pypto.sum(part, 1, True) + part * part.valid_shape[1]")
    expected = -np.ones_like(A)
    expected[:2, :3] = A[4:, 5:].sum(1, keepdims=True) + A[4:, 5:] * 3
    np.testing.assert_array_equal(out, expected)


def test_an_inplace_reshape_writes_through():
    out = result("flat = pypto.reshape(out, [48], inplace=True)\nflat[8:] = a[0]")
    assert out[1].tolist() == A[0].tolist() and (out[2:] == -1).all()


def events(trace, kind):
    return [event for event in trace.events if event.kind == kind]


def test_tile_shapes_decide_the_instructions():
    a, out = np.ones((64, 64), np.float16), np.zeros((64, 64), np.float16)
    for tile, count in ((64, 1), (32, 4)):
        assert len(events(run(f"V({tile}, {tile}); out[:] = (a + a).exp()", a=a, out=out), "simd")) == count
    for tile, count in ((64, 1), (32, 8)):
        trace = run(f"C(*[[{tile}, 64]] * 3); out[:] = a @ a", a=a, out=out)
        assert len(events(trace, "mmad")) == count
        assert "not the vendor's" in trace.kernel


@pytest.mark.parametrize(("scope", "space"), [(-1, "gm"), (3, "l1")])
def test_a_scope_hands_the_cast_over_in_l1(scope, space):
    a, out = np.ones((32, 32), np.float32), np.zeros((32, 32), np.float32)
    body = f"""
        V(32, 32); C(*[[32, 32]] * 3); pypto.set_pass_options(sg_set_scope={scope})
        narrow = pypto.cast(a, pypto.DT_FP16)
        out[:] = pypto.matmul(narrow, narrow, out.dtype)
    """
    assert [each.space for each in run(body, a=a, out=out).allocations if each.name == "narrow"] == [space]
    assert (out == 32).all()


def test_simulate_takes_a_pypto_kernel():
    a, out = np.ones((2, 3, 8), np.float32), np.zeros((2, 3, 8), np.float32)
    assert grader.simulate(kernel("V(1, 3, 8); out[:] = a + a", "a out"), a, out).passed
    assert (out == 2).all()


def test_the_machine_would_catch_a_schedule_that_lacks_its_flags(monkeypatch):
    monkeypatch.setattr(Ordering, "emit_before", lambda *_: None)
    with pytest.raises(KernelError, match="race"):
        result("out[:] = pypto.softmax(a, 1)")


def test_an_argument_that_is_not_cacheable_comes_from_hbm_each_time():
    body = "POLICY\nV(8, 64)\nfor i in pypto.loop(4):\n    out[i * 8 :, :] = a * 2.0"
    policy, fetched = "a.set_cache_policy(pypto.CachePolicy.NONE_CACHEABLE, True)", []
    for line in ("", policy):
        trace = run(
            body.replace("POLICY", line), a=np.ones((8, 64), np.float32), out=np.ones((32, 64), np.float32)
        )
        fetched.append(sum(each.hbm_bytes for each in trace.usage))
    assert fetched == [2048, 4 * 2048]
