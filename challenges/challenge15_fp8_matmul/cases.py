import numpy as np

from grader.cases import Case, Checkpoint, Input, Output, Tolerance, any_size
from grader.checkpoints import stores
from grader.requirements import cube_work, few_scalar_accesses

MAX_M, MAX_N, LANES = 128, 256, 64
CODES = np.array([code for code in range(256) if code & 0x7F != 0x7F], np.uint8)  # all but the NaNs


def e4m3(codes, bias=7, subnormal=lambda fraction: 2 * fraction, signed=True):
    exponent, mantissa = (codes >> 3 & 15).astype(int), (codes & 7) / 8
    size = np.where(exponent == 0, subnormal(mantissa), 1 + mantissa) * 2.0 ** (exponent - bias)
    return np.where(signed & (codes > 127), -size, size)


def result(data, token=None, channel=None, **decoding):
    token = e4m3(data.token_codes, **decoding) if token is None else token
    channel = e4m3(data.channel_codes, **decoding) if channel is None else channel
    return {"d": data.a.astype(np.float64) @ data.b * np.reshape(token, (-1, 1)) * channel}


def bound(data):
    """Summing 256 products in f32, in any order, errs by less than this."""
    # A zero scale counts as the smallest other one, so that a mistake there can still be recognised.
    token, channel = (np.maximum(abs(scale), 2.0**-9) for scale in (data.token, data.channel))
    return 2e-5 * (abs(data.a) @ abs(data.b)) * np.outer(token, channel)


def upper_half_twice(data):
    return np.resize(data.token[: (len(data.token) + 1) // 2], len(data.token))


MISTAKES = {
    "unscaled": lambda data: result(data, token=1, channel=1),
    "no-token": lambda data: result(data, token=1),
    "no-channel": lambda data: result(data, channel=1),
    "local-row": lambda data: result(data, token=upper_half_twice(data)),
    "first-channels": lambda data: result(data, channel=np.resize(data.channel[:LANES], len(data.channel))),
    "no-sign": lambda data: result(data, signed=False),
    "no-subnormals": lambda data: result(data, subnormal=lambda fraction: 1 + fraction),
    "subnormals-plus-8": lambda data: result(data, subnormal=lambda fraction: 2 + 2 * fraction),
    "bias-8": lambda data: result(data, bias=8),
    "bias-6": lambda data: result(data, bias=6),
}


def copied(data):
    return {"bytes_ptr": [data.token_codes.view(np.int8), data.channel_codes.view(np.int8)] * 2}


def stage(expected, seen=lambda values: values):
    """Checks the lanes that hold a scale, in both vector cores. The others hold junk."""

    def check(writes, run):
        token, channel = expected(run.data)
        got = np.concatenate([[], *(seen(write.values).ravel() for write in writes)])
        if len(got) != 2 * (MAX_M + MAX_N):
            return None if writes else False
        got = got.reshape(2, -1)
        return bool(
            (got[:, : len(token)] == token).all() and (got[:, MAX_M:][:, : len(channel)] == channel).all()
        )

    return check


def scaled(writes, run):
    wanted = result(run.data)["d"]
    rows, cols = wanted.shape
    got = np.concatenate([[], *(write.values.ravel() for write in writes)])
    if len(got) != rows * -(-cols // LANES) * LANES:
        return None if writes else False
    return bool((abs(got.reshape(rows, -1)[:, :cols] - wanted) <= bound(run.data)).all())


def case(name, m, n, k, codes, b_layout="RowMajor"):
    def inputs(rng):
        token, channel = (np.resize(rng.permutation(codes), length) for length in (m, n))
        a, b = (rng.normal(0, 100, shape).clip(-448, 448) for shape in ((m, k), (k, n)))
        return {
            "a": a,
            "b": b,
            "token": token,
            "channel": channel,
            "token_codes": token,
            "channel_codes": channel,
        }

    # The sign may or may not have spread over the upper bytes.
    widened = stage(
        lambda data: (data.token_codes, data.channel_codes), lambda lanes: lanes.astype(int) & 255
    )
    return Case(
        name,
        [
            Input("a", "f8e4m3fn", (m, k)),
            Input("b", "f8e4m3fn", (k, n), b_layout),
            Input("token", "f8e4m3fn", (m,)),
            Input("channel", "f8e4m3fn", (n,)),
            Output("d", "f32", (m, n), tolerance=Tolerance(absolute=bound)),
        ],
        inputs,
        reference=result,
        mistakes=MISTAKES,
        checkpoints=[
            Checkpoint(1, stores(copied)),
            Checkpoint(2, widened),
            Checkpoint(3, stage(lambda data: (e4m3(data.token_codes), e4m3(data.channel_codes)))),
            Checkpoint(4, scaled),
        ],
        requirements=[cube_work(m * n * k), few_scalar_accesses(most_bytes=64)],
    )


CASES = [
    case("normal-scales", 64, 128, 256, CODES[8:64]),
    case("subnormal-scales-ragged", 127, 130, 66, CODES[:16]),
    case("every-scale", 32, 254, 64, CODES, "ColumnMajor"),
    case("one-token", 1, 72, 96, CODES[8:127]),
]


def random_case(rng):
    m, n, k = any_size(rng, MAX_M, 16), any_size(rng, MAX_N, LANES), any_size(rng, 256, 32)
    b_layout = str(rng.choice(["RowMajor", "ColumnMajor"]))
    return case(f"{m}x{n}x{k}, B {b_layout}", m, n, k, CODES, b_layout)
