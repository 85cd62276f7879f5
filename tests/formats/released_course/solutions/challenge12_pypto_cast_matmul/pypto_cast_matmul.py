"""Challenge 12: C = cast(A) @ cast(B), in PyPTO. README.md has the statement."""

import pypto

VIEW_M, VIEW_N = 128, 128  # the block of C that one iteration computes
CUBE_TYPES = {"f16": pypto.DT_FP16, "bf16": pypto.DT_BF16, "i8": pypto.DT_INT8}


@pypto.frontend.jit
def cast_matmul_kernel(
    a: pypto.Tensor(),  # M x K, or K x M if transpose_a
    b: pypto.Tensor(),  # K x N, or N x K if transpose_b
    c: pypto.Tensor(),  # M x N
    cube_type: str,
    transpose_a: bool,
    transpose_b: bool,
):
    dtype = CUBE_TYPES[cube_type]
    m, n = c.shape
    keep_on_chip()

    for m_idx in pypto.loop(pypto.ceildiv(m, VIEW_M), idx_name="m_idx"):
        for n_idx in pypto.loop(pypto.ceildiv(n, VIEW_N), idx_name="n_idx"):
            row, col = m_idx * VIEW_M, n_idx * VIEW_N

            # ------------------------------------------------------------
            # TODO 1: cut out what this block of C needs.
            # a_view is VIEW_M of A along M from `row`, and b_view is VIEW_N of B
            # along N from `col`. Both have all of K. Mind the transposes.
            a_view = a[:, row : row + VIEW_M] if transpose_a else a[row : row + VIEW_M, :]
            b_view = b[col : col + VIEW_N, :] if transpose_b else b[:, col : col + VIEW_N]
            # ------------------------------------------------------------

            # ------------------------------------------------------------
            # TODO 2: cast the two views to `dtype`, as `left` and `right`.
            # Set a vector tile shape first. Floats round to nearest, and int8
            # truncates. A view that has the type already must stay as it is.
            pypto.set_vec_tile_shapes(64, 128)
            mode = pypto.CastMode.CAST_TRUNC if dtype == pypto.DT_INT8 else pypto.CastMode.CAST_NONE
            left = a_view if a.dtype == dtype else pypto.cast(a_view, dtype, mode)
            right = b_view if b.dtype == dtype else pypto.cast(b_view, dtype, mode)
            # ------------------------------------------------------------

            # ------------------------------------------------------------
            # TODO 3: multiply them, as `product`, into the type of C.
            # Set the cube tile shapes first.
            pypto.set_cube_tile_shapes([128, 128], [128, 256], [128, 128])
            product = pypto.matmul(left, right, c.dtype, a_trans=transpose_a, b_trans=transpose_b)
            # ------------------------------------------------------------

            # ------------------------------------------------------------
            # TODO 4: write the product to its block of C.
            c[row : row + VIEW_M, col : col + VIEW_N] = product
            # ------------------------------------------------------------


def keep_on_chip():
    """Runs before the loops, so an option that it sets holds for all of them."""
    # ------------------------------------------------------------
    # TODO 5: put the casts and the product in one scope.
    # Look at the report first, and again afterwards.
    pypto.set_pass_options(sg_set_scope=1)
    # ------------------------------------------------------------
