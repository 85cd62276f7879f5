"""The kernels behind the published timings of the Ascend 950, in `catlass.tla`.

Each is launched on all of its blocks, but only block 0 works: the others would take just as long.
"""

from timed import Timed
from workloads import tile

from simulator.compiler.ir.arguments import dense_tensor
from simulator.frontends import tla

SIZE = 8192
HALF_LANES = 128
L1, L0A, L0B, L0C, UB = (getattr(tla.AddressSpace, name) for name in ("l1", "l0a", "l0b", "l0c", "ub"))


def matrix(pointer, rows, cols, layout=tla.arch.RowMajor):
    return tla.make_tensor(pointer, tla.make_layout_with_tag((rows, cols), pointer.dtype, layout))


def vector_add(cores: int, length: int, buffers: int, share: int = 1) -> Timed:
    """Each core adds its part in pieces of `length`. Only a `share`-th of them is run."""
    count = SIZE * SIZE // cores // share
    turns = tuple(range(buffers))

    @tla.kernel
    def kernel(x: tla.Tensor, y: tla.Tensor, z: tla.Tensor) -> None:
        pointers = [tla.allocate(buffers * length, tla.Float16, UB, 256) for _ in "xyz"]
        inputs = [tla.mutex(f"inputs{i}", id=i) for i in turns]
        outputs = [tla.mutex(f"output{i}", id=buffers + i) for i in turns]
        with tla.vector():
            pieces = -(-count // length) if tla.arch.block_idx() == 0 else 0
            for first in tla.range(0, pieces, buffers):
                for i in tla.range_constexpr(buffers):
                    if first + i < pieces:
                        gm_x, gm_y, gm_z = (tile(gm, 1, length, 0, first + i) for gm in (x, y, z))
                        a, b, c = (
                            tla.make_tensor_like(p + i * length, gm_x, tla.arch.RowMajor) for p in pointers
                        )
                        with tla.mutex_guard(inputs[i]):
                            tla.copy(a, gm_x)
                            tla.copy(b, gm_y)
                        inputs[i].lock(pipe=tla.arch.VECTOR)
                        outputs[i].lock(pipe=tla.arch.VECTOR)
                        with tla.vec.func(mode="simd"):
                            for part in tla.range(gm_x.origin_shape[1] // HALF_LANES):
                                left, right, total = (tile(ub, 1, HALF_LANES, 0, part) for ub in (a, b, c))
                                total.store(left.load() + right.load())
                        outputs[i].unlock(pipe=tla.arch.VECTOR)
                        inputs[i].unlock(pipe=tla.arch.VECTOR)
                        with tla.mutex_guard(outputs[i]):
                            tla.copy(gm_z, c)

    return Timed("tla", kernel, [dense_tensor("f16", "RowMajor", (cores, count))] * 3, cores, share)


def matmul(step: int, held: int, scales_held: int = 0) -> Timed:
    """Tiles of 256 x 256. L1 holds `held` K steps; with `scales_held`, the operands are MX FP4."""
    rows, cols, edge, depth = 2048, 1024, 256, step * held
    element = tla.Float4E1M2 if scales_held else tla.Float16
    groups = depth * scales_held // 32

    def multiply(a, b, c, scale_a=None, scale_b=None):
        l1_a, l1_b = ([tla.allocate(edge * depth, element, L1, 512) for _ in (0, 1)] for _ in "ab")
        l0_a, l0_b = (
            [tla.allocate(edge * step, element, space, 512) for _ in (0, 1)] for space in (L0A, L0B)
        )
        l1_free, l0_free = (
            [tla.mutex(f"{n}{i}", id=2 * at + i) for i in (0, 1)] for at, n in enumerate("ab")
        )
        total = matrix(tla.allocate(edge * edge, tla.Float32, L0C, 1024), edge, edge, tla.arch.L0Clayout)
        if tla.const_expr(scales_held):
            scale_pointers = [tla.allocate(2 * edge * groups, tla.Float8E8M0, L1, 512) for _ in "ab"]
        with tla.cube():
            for index in tla.range(rows * cols // edge**2 if tla.arch.block_idx() == 0 else 0):
                i, j = index // (cols // edge), index % (cols // edge)
                for load in tla.range(SIZE // depth):
                    big_a = matrix(l1_a[0] if load % 2 == 0 else l1_a[1], edge, depth, tla.arch.zN)
                    big_b = matrix(l1_b[0] if load % 2 == 0 else l1_b[1], depth, edge, tla.arch.nZ)
                    l1_mutex = l1_free[0] if load % 2 == 0 else l1_free[1]
                    l1_mutex.lock(pipe=tla.arch.MTE2)
                    tla.copy(big_a, tile(a, edge, depth, i, load))
                    tla.copy(big_b, tile(b, depth, edge, load, j))
                    if tla.const_expr(scales_held):
                        at = load // scales_held % 2 * edge * groups
                        of_a = matrix(scale_pointers[0] + at, edge, groups, tla.arch.zZMxScale)
                        of_b = matrix(scale_pointers[1] + at, groups, edge, tla.arch.nNMxScale)
                        if load % scales_held == 0:
                            tla.copy(of_a, tile(scale_a, edge, groups, i, load // scales_held))
                            tla.copy(of_b, tile(scale_b, groups, edge, load // scales_held, j))
                    l1_mutex.unlock(pipe=tla.arch.MTE2)
                    l1_mutex.lock(pipe=tla.arch.MTE1)
                    for k in tla.range_constexpr(held):
                        lhs = matrix(l0_a[k % 2], edge, step, tla.arch.zN)
                        rhs = matrix(l0_b[k % 2], step, edge, tla.arch.nZ)
                        for_a = for_b = None
                        if tla.const_expr(scales_held):
                            part = load % scales_held * held + k
                            for_a = tile(of_a, edge, step // 32, 0, part)
                            for_b = tile(of_b, step // 32, edge, part, 0)
                        l0_free[k % 2].lock(pipe=tla.arch.MTE1)
                        tla.copy(lhs, tile(big_a, edge, step, 0, k), scale=for_a)
                        tla.copy(rhs, tile(big_b, step, edge, k, 0), scale=for_b)
                        l0_free[k % 2].unlock(pipe=tla.arch.MTE1)
                        last = load * held + k == SIZE // step - 1
                        mmad = tla.mmad_mx if tla.const_expr(scales_held) else tla.mmad
                        l0_free[k % 2].lock(pipe=tla.arch.CUBE)
                        mmad(total, lhs, rhs, init_c=load + k == 0, unit_flag=3 if last else 2)
                        l0_free[k % 2].unlock(pipe=tla.arch.CUBE)
                    l1_mutex.unlock(pipe=tla.arch.MTE1)
                tla.copy(tile(c, edge, edge, i, j), total, tla.params.CopyL0C2DstParams(unit_flag=3))

    body = tla.jit(multiply)

    @tla.kernel
    def plain(a: tla.Tensor, b: tla.Tensor, c: tla.Tensor) -> None:
        body(a, b, c)

    @tla.kernel
    def scaled(a: tla.Tensor, b: tla.Tensor, c: tla.Tensor, of_a: tla.Tensor, of_b: tla.Tensor) -> None:
        body(a, b, c, of_a, of_b)

    dtype, result = ("f4e1m2", "bf16") if scales_held else ("f16", "f16")
    specs = [
        dense_tensor(dtype, "RowMajor", (SIZE, SIZE)),
        dense_tensor(dtype, "ColumnMajor", (SIZE, SIZE)),
        dense_tensor(result, "RowMajor", (SIZE, SIZE)),
    ]
    if scales_held:
        specs.append(dense_tensor("f8e8m0", "RowMajorMxScaleA", (SIZE, SIZE // 32)).fully_dynamic())
        specs.append(dense_tensor("f8e8m0", "RowMajorMxScaleB", (SIZE // 32, SIZE)).fully_dynamic())
    return Timed("tla", scaled if scales_held else plain, specs, 32)


def gather(blocks: int, count: int, threads: int = 2048) -> Timed:
    """Every block works here. With a count of 0, the kernel is empty."""
    table_length = 2_100_000

    @tla.kernel
    def kernel(table: tla.Tensor, indices: tla.Tensor, out: tla.Tensor) -> None:
        with tla.vector():
            with tla.vec.func(mode="simt", thread_block_dim=threads):
                if tla.const_expr(count):
                    thread, _, _ = tla.arch.thread_idx()
                    for i in tla.range(tla.arch.block_idx() * threads + thread, count, blocks * threads):
                        index = indices[i]
                        out[i] = table[index if index < table_length else 0]

    shapes = {"f32": table_length, "i32": max(count, 1)}
    specs = [dense_tensor(dtype, "RowMajor", (length,)) for dtype, length in shapes.items()]
    specs.append(specs[1]._replace(dtype="f32"))
    return Timed("tla", kernel, specs, blocks, index_limit=table_length)


def copy_in(space: str, rows: int, cols: int, passes: int = 1, parts: int = 4, share: int = 1) -> Timed:
    """Each core reads its band of a matrix, in tiles. It finishes all passes over a part before the next."""
    size, cores = 12288, 64 if space == "ub" else 32
    band, across = size // cores // share, size // cols // parts

    @tla.kernel
    def kernel(x: tla.Tensor) -> None:
        pointer = tla.allocate(rows * cols, tla.Float16, UB if space == "ub" else L1, 512)
        target = matrix(pointer, rows, cols, tla.arch.RowMajor if space == "ub" else tla.arch.zN)
        if tla.const_expr(space == "ub"):
            with tla.vector():
                read(x, target)
        else:
            with tla.cube():
                read(x, target)

    @tla.jit
    def read(x, target):
        for turn in tla.range(parts * passes if tla.arch.block_idx() == 0 else 0):
            for index in tla.range(band // rows * across):
                tla.copy(
                    target, tile(x, rows, cols, index // across, turn // passes * across + index % across)
                )

    # As published, the copies overwrite one another, which our checks call a race.
    return Timed(
        "tla", kernel, [dense_tensor("f16", "RowMajor", (band * cores, size))], cores, share, races=True
    )
