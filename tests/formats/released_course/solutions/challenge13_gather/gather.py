"""GatherV2: Y takes slices of X along one axis, as the indices say. All three tensors arrive flat."""

import math

import catlass.tla as tla

THREADS = 128  # in each block


def fold(x_shape, index_shape, axis, batch_dims):
    """Returns batches, outer, size, picks and inner. It is plain Python, and runs at compile time."""
    # ------------------------------------------------------------
    # TODO 5: let a negative axis, and a negative batch_dims, count from the end.
    # axis counts the axes of X, and batch_dims those of the indices.
    if axis < 0:
        axis += len(x_shape)
    if batch_dims < 0:
        batch_dims += len(index_shape)
    # ------------------------------------------------------------
    batches, outer = math.prod(x_shape[:batch_dims]), math.prod(x_shape[batch_dims:axis])
    picks, inner = math.prod(index_shape[batch_dims:]), math.prod(x_shape[axis + 1 :])
    return batches, outer, x_shape[axis], picks, inner


@tla.kernel
def gather_kernel(
    gm_x: tla.Tensor,  # [batches, outer, size, inner]
    gm_indices: tla.Tensor,  # [batches, picks]
    gm_y: tla.Tensor,  # [batches, outer, picks, inner]
    x_shape: tla.Constexpr,
    index_shape: tla.Constexpr,
    axis: tla.Constexpr,
    batch_dims: tla.Constexpr,
    wrap_negative: tla.Constexpr,
) -> None:
    batches, outer, size, picks, inner = fold(x_shape, index_shape, axis, batch_dims)
    zero, limit = tla.Int64(0), tla.Int64(size)

    with tla.vector():
        with tla.vec.func(mode="simt", thread_block_dim=THREADS):
            thread, _, _ = tla.arch.thread_idx()
            # ------------------------------------------------------------
            # TODO 1: deal out the elements of Y to all threads of all blocks.
            # Set first, this thread's first element, and step, the distance to its next.
            first = tla.arch.block_idx() * THREADS + thread
            step = tla.arch.block_num() * THREADS
            # ------------------------------------------------------------
            for n in tla.range(first, batches * outer * picks * inner, step):
                # ------------------------------------------------------------
                # TODO 2: find where element n lies in Y.
                # Set b, o, p and i, so that gm_y[n] is Y[b, o, p, i].
                i = n % inner
                p = n // inner % picks
                o = n // (inner * picks) % outer
                b = n // (inner * picks * outer)
                # ------------------------------------------------------------
                index = gm_indices[b * picks + p].to(tla.Int64)
                # ------------------------------------------------------------
                # TODO 4: if wrap_negative is true, let a negative index count from the end.
                # Change index itself.
                if wrap_negative and index < zero:
                    index = index + limit
                # ------------------------------------------------------------

                # ------------------------------------------------------------
                # TODO 3: write gm_y[n].
                # It is X[b, o, index, i] if the index is in range, and 0 if not.
                if index >= zero and index < limit:
                    gm_y[n] = gm_x[((b * outer + o) * size + index.to(tla.Int32)) * inner + i]
                else:
                    gm_y[n] = 0
                # ------------------------------------------------------------
