"""The kernels behind the published timings of Atlas A2, in `asc`.

Each is launched on all of its blocks, but only block 0 works: it has the largest part.
"""

from timed import Timed

from simulator.compiler.ir.arguments import ConstantSpec, dense_tensor
from simulator.frontends.host.names import install

install()
import asc  # noqa: E402
from asc.runtime.config import KernelType  # noqa: E402

SIZE = 8192
ROWS, COLS, STEP = 128, 256, 64  # of one mmad
A_DEPTH, B_DEPTH = 8 * STEP, 4 * STEP  # what L1 holds
ACROSS, TILES = 1536 // COLS, 2048 // ROWS * 1536 // COLS
HALF = ROWS // 2


@asc.jit(kernel_type=KernelType.AIV_ONLY)
def add_kernel(
    x,
    y,
    z,
    pieces: asc.ConstExpr[int],
    length: asc.ConstExpr[int],
    buffers: asc.ConstExpr[int],
    bypass: asc.ConstExpr[bool],
):
    gm_x = asc.GlobalTensor()
    gm_x.set_global_buffer(x)
    gm_y = asc.GlobalTensor()
    gm_y.set_global_buffer(y)
    gm_z = asc.GlobalTensor()
    gm_z.set_global_buffer(z)
    if bypass:
        gm_x.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
        gm_y.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    pipe = asc.TPipe()
    lefts = asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(lefts, buffers, 2 * length)
    rights = asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(rights, buffers, 2 * length)
    totals = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(totals, buffers, 2 * length)
    if asc.get_block_idx() == 0:
        for piece in range(pieces):
            left = lefts.alloc_tensor(asc.half)
            right = rights.alloc_tensor(asc.half)
            asc.data_copy(left, gm_x[piece * length :], length)
            asc.data_copy(right, gm_y[piece * length :], length)
            lefts.enque(left)
            rights.enque(right)
            total = totals.alloc_tensor(asc.half)
            asc.add(total, lefts.deque(asc.half), rights.deque(asc.half), length)
            totals.enque(total)
            lefts.free_tensor(left)
            rights.free_tensor(right)
            asc.data_copy(gm_z[piece * length :], totals.deque(asc.half), length)
            totals.free_tensor(total)


def vector_add(cores: int, length: int, buffers: int, share: int = 1, bypass: bool = False) -> Timed:
    """Each core adds its part in pieces of `length`. Only a `share`-th of them is run."""
    count = SIZE * SIZE // share
    pieces = -(-count // cores // length)
    constants = [ConstantSpec(value) for value in (pieces, length, buffers, bypass)]
    return Timed("asc", add_kernel, [dense_tensor("f16", "RowMajor", (count,))] * 3 + constants, cores, share)


@asc.jit
def multiply(pipe, a, b, c, hands_over: asc.ConstExpr[bool]):
    gm_a = asc.GlobalTensor()
    gm_a.set_global_buffer(a)
    gm_b = asc.GlobalTensor()
    gm_b.set_global_buffer(b)
    gm_c = asc.GlobalTensor()
    gm_c.set_global_buffer(c)
    held_a = asc.TQue(asc.TPosition.A1, 1)
    pipe.init_buffer(held_a, 2, 2 * ROWS * A_DEPTH)
    held_b = asc.TQue(asc.TPosition.B1, 1)
    pipe.init_buffer(held_b, 2, 2 * COLS * B_DEPTH)
    lefts = asc.TQue(asc.TPosition.A2, 1)
    pipe.init_buffer(lefts, 2, 2 * ROWS * STEP)
    rights = asc.TQue(asc.TPosition.B2, 1)
    pipe.init_buffer(rights, 2, 2 * COLS * STEP)
    total = asc.LocalTensor(asc.float32, asc.TPosition.CO1, 0, ROWS * COLS)
    window = asc.LoadData3DParamsV2(l1_h=ROWS, l1_w=1, channel_size=STEP, m_extension=ROWS, k_extension=STEP)
    fractals = asc.LoadData2DParams(repeat_times=COLS * STEP // 256, src_stride=1)
    for index in range(TILES):
        row = index // ACROSS * ROWS
        col = index % ACROSS * COLS
        for outer in range(0, SIZE, A_DEPTH):
            big_a = held_a.alloc_tensor(asc.half)
            to_nz = asc.Nd2NzParams(1, ROWS, A_DEPTH, 0, SIZE, ROWS, 1, 0)
            asc.data_copy(big_a, gm_a[row * SIZE + outer :], to_nz)
            held_a.enque(big_a)
            big_a = held_a.deque(asc.half)
            for inner in range(0, A_DEPTH, B_DEPTH):
                big_b = held_b.alloc_tensor(asc.half)
                to_nz = asc.Nd2NzParams(1, COLS, B_DEPTH, 0, SIZE, COLS, 1, 0)
                asc.data_copy(big_b, gm_b[col * SIZE + outer + inner :], to_nz)
                held_b.enque(big_b)
                big_b = held_b.deque(asc.half)
                for k in range(0, B_DEPTH, STEP):
                    left = lefts.alloc_tensor(asc.half)
                    right = rights.alloc_tensor(asc.half)
                    asc.load_data(left, big_a[(inner + k) * ROWS :], window)
                    asc.load_data(right, big_b[k * COLS :], fractals)
                    lefts.enque(left)
                    rights.enque(right)
                    done = outer + inner + k
                    flag = 2 + (done + STEP) // SIZE
                    sizes = asc.MmadParams(
                        ROWS, COLS, STEP, unit_flag=flag, cmatrix_source=False, cmatrix_init_val=done == 0
                    )
                    asc.mmad(total, lefts.deque(asc.half), rights.deque(asc.half), sizes)
                    lefts.free_tensor(left)
                    rights.free_tensor(right)
                held_b.free_tensor(big_b)
            held_a.free_tensor(big_a)
        mode = asc.QuantModes.F322F16
        if hands_over:
            mode = asc.QuantModes.NoQuant
        to_rows = asc.FixpipeParamsV220(COLS, ROWS, ROWS, SIZE, quant_pre=mode, unit_flag=3)
        asc.fixpipe(gm_c[row * SIZE + col :], total, to_rows)
        if hands_over:
            asc.cross_core_set_flag(0, 2, asc.PipeID.PIPE_FIX)
            if index > 0:  # The reply keeps the flag's counter from overflowing.
                asc.cross_core_wait_flag(1, 2, asc.PipeID.PIPE_S)


@asc.jit
def gelu(pipe, c):
    """In place, as x / (1 + exp(-1.596 * (x + 0.0447 * x**3)))."""
    gm_c = asc.GlobalTensor()
    gm_c.set_global_buffer(c)
    count = HALF * COLS
    inputs = asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(inputs, 1, 4 * count)
    outputs = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(outputs, 1, 4 * count)
    gap = (SIZE - COLS) // 8
    for index in range(TILES):
        row = index // ACROSS * ROWS + asc.get_sub_block_idx() * HALF
        place = gm_c[row * SIZE + index % ACROSS * COLS :]
        asc.cross_core_wait_flag(0, 2, asc.PipeID.PIPE_S)
        x = inputs.alloc_tensor(asc.float32)
        asc.data_copy(x, place, asc.DataCopyParams(HALF, COLS // 8, gap, 0))
        if index < TILES - 1:
            asc.cross_core_set_flag(1, 2, asc.PipeID.PIPE_MTE2)
        inputs.enque(x)
        x = inputs.deque(asc.float32)
        y = outputs.alloc_tensor(asc.float32)
        asc.mul(y, x, x, count)
        asc.mul(y, y, x, count)
        asc.muls(y, y, 0.044715, count)
        asc.add(y, y, x, count)
        asc.muls(y, y, -1.595769, count)
        asc.exp(y, y, count)
        asc.adds(y, y, 1.0, count)
        asc.div(y, x, y, count)
        outputs.enque(y)
        inputs.free_tensor(x)
        asc.data_copy(place, outputs.deque(asc.float32), asc.DataCopyParams(HALF, COLS // 8, 0, gap))
        outputs.free_tensor(y)


@asc.jit(kernel_type=KernelType.AIC_ONLY)
def matmul_kernel(a, b, c):
    pipe = asc.TPipe()
    if asc.get_block_idx() == 0:
        multiply(pipe, a, b, c, False)


@asc.jit(kernel_type=KernelType.MIX_AIC_1_2)
def matmul_gelu_kernel(a, b, c):
    pipe = asc.TPipe()
    if asc.ascend_is_aic():
        if asc.get_block_idx() == 0:
            multiply(pipe, a, b, c, True)
    elif asc.get_block_idx() < 2:
        gelu(pipe, c)


def matmul(with_gelu: bool) -> Timed:
    dtypes = "f16", "f16", "f32" if with_gelu else "f16"
    specs = [dense_tensor(dtype, "RowMajor", (SIZE * SIZE,)) for dtype in dtypes]
    return Timed("asc", matmul_gelu_kernel if with_gelu else matmul_kernel, specs, 24)
