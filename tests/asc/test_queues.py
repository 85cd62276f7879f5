import numpy as np
import pytest

DOUBLE = """
pipe = asc.TPipe()
inbox, outbox = asc.TQue(P.VECIN, 2), asc.TQue(P.VECOUT, 2)
pipe.init_buffer(inbox, buffers, tile * 4)
pipe.init_buffer(outbox, buffers, tile * 4)
for i in range(4):
    start = (asc.get_block_idx() * 4 + i) * tile
    fresh = inbox.alloc_tensor(float32)
    asc.data_copy(fresh, x[start:], tile)
    inbox.enque(fresh)
    source = inbox.deque(float32)
    result = outbox.alloc_tensor(float32)
    asc.muls(result, source, 2.0, tile)
    inbox.free_tensor(source)
    outbox.enque(result)
    done = outbox.deque(float32)
    asc.data_copy(y[start:], done, tile)
    outbox.free_tensor(done)
"""


def arguments(blocks=1, buffers=2, tile=64):
    x = np.arange(blocks * 4 * tile, dtype=np.float32)
    return {"x": x, "y": np.zeros_like(x), "buffers": buffers, "tile": tile, "blocks": blocks}


@pytest.mark.parametrize("buffers", [1, 2, 3])
def test_queues_order_the_pipes_and_a_second_buffer_lets_them_overlap(run, buffers):
    given = arguments(blocks=3, buffers=buffers)
    trace = run(DOUBLE, **given)
    np.testing.assert_array_equal(given["y"], given["x"] * 2)
    loads = [event for event in trace.events if event.label == "fresh ← x"]
    first = next(event for event in trace.events if event.kind == "simd")
    assert first.precedes(loads[1]) == (buffers == 1)
    assert not trace.diagnostics


def test_a_freed_tensor_stays_stale_when_its_buffer_is_allocated_again(fault):
    again = FREE + "    other = inbox.alloc_tensor(float32)\n"
    assert "source is used after free_tensor" in fault(
        DOUBLE.replace(MULS + FREE, again + MULS), **arguments(buffers=1)
    )
    assert "source is freed to inbox twice" in fault(
        DOUBLE.replace(FREE, again + FREE), **arguments(buffers=1)
    )


def test_a_race_names_the_queue_or_scratch_buffer_that_cannot_prevent_it(fault):
    found = fault(DOUBLE.replace("P.VECOUT", "P.VECIN"), **arguments())
    assert "outbox hands its buffers from MTE2 to VECTOR, so it cannot make MTE3 wait for VECTOR" in found
    scratch = """
        pipe, tmp = asc.TPipe(), asc.TBuf(P.VECCALC)
        pipe.init_buffer(tmp, 256)
        asc.data_copy(tmp.get(float32), x, 64)
        asc.data_copy(y, tmp.get(float32), 64)
    """
    assert "tmp is a TBuf, which orders nothing" in fault(scratch, **arguments())


PHASES = """
pipe, box = asc.TPipe(), asc.TQue(P.VECOUT, 1)
for i in range(4):
    pipe.init_buffer(box, 1, 150 * 1024)
    result = box.alloc_tensor(float32)
    asc.duplicate(result, i, tile)
    box.enque(result)
    done = box.deque(float32)
    asc.data_copy(y[i * tile :], done, tile)
    box.free_tensor(done)
    pipe.reset()
"""


@pytest.mark.parametrize("ending", ["pipe.reset()", "pipe.destroy(); pipe.init()"])
def test_a_reset_pipe_hands_out_the_same_memory_again(run, ending):
    given = arguments()
    assert not run(PHASES.replace("pipe.reset()", ending), **given).diagnostics
    np.testing.assert_array_equal(given["y"], np.arange(4).repeat(64))


def test_a_reset_neither_frees_tensors_nor_orders_other_pipes(fault):
    assert "is never freed" in fault(PHASES.replace("box.free_tensor(done)", "pass"), **arguments())
    load = "inbox = asc.TQue(P.VECIN, 1)\npipe.init_buffer(inbox, 1, 256)\nt = inbox.alloc_tensor(float32)\n"
    found = fault(f"{PHASES}{load}asc.data_copy(t, x, 64)\ninbox.free_tensor(t)", **arguments())
    assert found.startswith("error[race]")


FREE, MULS = "    inbox.free_tensor(source)\n", "    asc.muls(result, source, 2.0, tile)\n"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("    inbox.enque(fresh)\n", "", "error[deadlock]: this deque finds nothing queued in inbox"),
        (FREE, "", "error[deadlock]: this alloc_tensor waits forever: inbox has no free buffer"),
        (FREE, "    if i < 3:\n    " + FREE, "the tensor that inbox hands out here is never freed"),
        (MULS + FREE, FREE + MULS, "source is used after free_tensor gave it back to inbox"),
        (FREE, FREE * 2, "source is freed to inbox twice"),
        (FREE, FREE.replace("inbox", "outbox"), "source was not allocated from outbox"),
        ("inbox.enque(fresh)", "inbox.enque(fresh); inbox.enque(fresh)", "fresh is queued in inbox twice"),
        ("source = inbox.deque(float32)", "source = fresh", "freed while it is still queued in inbox"),
        ("(inbox, buffers, tile * 4)", "(inbox, buffers, tile)", "init_buffer gave inbox[0] only 64"),
        ("(inbox, buffers, tile * 4)", "(inbox, buffers, 100000)", "error[over-capacity]"),
        ("pipe.init_buffer(inbox, buffers, tile * 4)", "", "inbox has no buffers"),
        ("asc.TQue(P.VECOUT, 2)", "asc.TQue(P.VECIN, 2)", "error[race]: MTE3 may read outbox[0]"),
    ],
)
def test_a_mistake_is_told_in_queue_terms(fault, old, new, words):
    assert DOUBLE.count(old) == 1
    assert words in fault(DOUBLE.replace(old, new), **arguments())


def test_a_tensor_that_is_queued_again_can_be_allowed_and_is_waited_for(run, monkeypatch):
    monkeypatch.setenv("NPU_DOJO_ALLOW", "unbalanced-sync")
    halves = "x[start:], 32); inbox.enque(fresh); asc.data_copy(fresh[32:], x[start + 32 :], 32)"
    trace = run(DOUBLE.replace("x[start:], tile)", halves), **(given := arguments()))
    assert [each.key for each in trace.diagnostics] == ["unbalanced-sync.queue-enque-queued"]
    assert np.array_equal(given["y"], 2 * given["x"])


def test_the_depth_limits_what_is_queued(fault):
    body = """
    pipe, queue = asc.TPipe(), asc.TQue(P.VECIN, 1)
    pipe.init_buffer(queue, 2, 32)
    for i in range(2):
        queue.enque(queue.alloc_tensor(float32))
    """
    assert "overfills queue, whose depth is 1" in fault(body)


def test_a_bound_queue_joins_two_copies_and_can_be_asked_about(run):
    x, y, answers = np.arange(8, dtype="f4"), np.zeros(8, "f4"), np.zeros(3, "i4")
    body = """
    pipe, queue = asc.TPipe(), asc.TQueBind(P.VECIN, P.VECOUT, 1)
    pipe.init_buffer(queue, 2, 32)
    local = queue.alloc_tensor(float32)
    asc.data_copy(local, x, local.get_size())
    queue.enque(local)
    answers.set_value(0, queue.get_tensor_count_in_que())
    answers.set_value(1, queue.vacant_in_que())
    answers.set_value(2, queue.has_idle_buffer())
    local = queue.deque(float32)
    asc.data_copy(y, local, 8)
    queue.free_tensor(local)
    """
    run(body, x=x, y=y, answers=answers)
    assert (y.tolist(), answers.tolist()) == (x.tolist(), [1, 0, 1])


def test_an_mmad_may_not_use_a_freed_operand_even_in_a_later_round(fault):
    body = """
    pipe, queue = asc.TPipe(), asc.TQue(P.A2, 1)
    pipe.init_buffer(queue, 1, 512)
    a = queue.alloc_tensor(float16)
    b, c = asc.LocalTensor(float16, P.B2, 0, 256), asc.LocalTensor(float32, P.CO1, 0, 256)
    for i in range(2):
        asc.mmad(c, a, b, asc.MmadParams(16, 16, 16))
        settle()
        if i == 0:
            queue.free_tensor(a)
    """
    assert "a is used after free_tensor" in fault(body, on="AIC_ONLY")
