"""Y = 2 * X, for 4 x 64 elements of f32."""

import catlass.tla as tla

ROWS, LANES = 4, 64


@tla.kernel
def doubling_kernel(gm_x: tla.Tensor, gm_y: tla.Tensor) -> None:
    ub_ptr = tla.allocate(ROWS * LANES, tla.Float32, tla.AddressSpace.ub, 256)
    loaded = tla.flag("loaded", tla.arch.MTE2, tla.arch.VECTOR)
    computed = tla.flag("computed", tla.arch.VECTOR, tla.arch.MTE3)
    with tla.vector():
        ub = tla.make_tensor_like(ub_ptr, gm_x, tla.arch.RowMajor)
        # ------------------------------------------------------------
        # TODO 1: copy gm_x into ub.
        tla.copy(ub, gm_x)
        # ------------------------------------------------------------
        tla.set_flag(loaded)
        tla.wait_flag(loaded)
        with tla.vec.func(mode="simd"):
            for i in tla.range(ROWS):
                row = tla.tile_view(ub, tla.make_shape(1, LANES), tla.make_coord(i, 0))
                # ------------------------------------------------------------
                # TODO 2: double the row, in place.
                row.store(row.load() * 2.0)
                # ------------------------------------------------------------
        tla.set_flag(computed)
        tla.wait_flag(computed)
        tla.copy(gm_y, ub)
