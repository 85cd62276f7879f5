"""Z = X + Y, one tile at a time. The vectors are f32, and their length is a multiple of TILE."""

import catlass.tla as tla

LANES = 64  # f32 elements in one register
TILE = 4096  # elements in each buffer


def tile(tensor, size, i):
    """Returns a view of tensor[i * size : (i + 1) * size]. No data moves."""
    return tla.tile_view(tensor, tla.make_shape(size), tla.make_coord(i))


@tla.kernel
def tiled_add_kernel(gm_x: tla.Tensor, gm_y: tla.Tensor, gm_z: tla.Tensor) -> None:
    length = gm_x.origin_shape[0]
    x_ptr = tla.allocate(TILE, tla.Float32, tla.AddressSpace.ub, 256)
    y_ptr = tla.allocate(TILE, tla.Float32, tla.AddressSpace.ub, 256)

    with tla.vector():
        for t in tla.range(length // TILE):
            x_tile, y_tile, z_tile = tile(gm_x, TILE, t), tile(gm_y, TILE, t), tile(gm_z, TILE, t)
            ub_x = tla.make_tensor_like(x_ptr, x_tile, tla.arch.RowMajor)
            ub_y = tla.make_tensor_like(y_ptr, y_tile, tla.arch.RowMajor)

            tla.copy(ub_x, x_tile)
            tla.copy(ub_y, y_tile)
            # ------------------------------------------------------------
            # TODO 1: keep the add from starting before both inputs have arrived.
            # Declare a flag, set it, and wait for it.
            pass
            # ------------------------------------------------------------

            with tla.vec.func(mode="simd"):
                for i in tla.range(TILE // LANES):
                    x_part, y_part = tile(ub_x, LANES, i), tile(ub_y, LANES, i)
                    x_part.store(x_part.load() + y_part.load())  # The sum replaces X.
            # ------------------------------------------------------------
            # TODO 2: keep the copy out from starting before the sum is finished.
            pass
            # ------------------------------------------------------------

            tla.copy(z_tile, ub_x)
            # ------------------------------------------------------------
            # TODO 3: keep the next tile from overwriting a buffer that is still in use.
            pass
            # ------------------------------------------------------------
