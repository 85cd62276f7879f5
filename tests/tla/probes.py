"""Seeded random kernels, most of them nearly legal, on which we and the vendor's compiler should agree.

Each is the body of `k(o: Int32[64], f: Float32[64], h: Float16[64], g: Float16[64, 64], n: int)`.
"""

import contextlib
import random
import re
import tomllib
from pathlib import Path

from simulator.compiler.ir.arguments import ScalarSpec, dense_tensor
from tests.tla import harness

SPECS = (
    *(dense_tensor(dtype, "RowMajor", (64,)) for dtype in ("i32", "f32", "f16")),
    dense_tensor("f16", "RowMajor", (64, 64)),
    ScalarSpec("i32"),
)

_LANES = {"Float32": 64, "Float16": 128, "BFloat16": 128, "Int32": 64, "Int16": 128, "Int8": 256, "Int64": 32}
RULES = tomllib.loads(Path(__file__).with_name("grammar.toml").read_text(encoding="utf-8"))
_ROUTES = [
    ("gm RowMajor", "l1 zN"),
    ("gm ColumnMajor", "l1 nZ"),
    ("l1 zN", "l0a zN"),
    ("l1 nZ", "l0b nZ"),
    ("l0c L0Clayout", "gm RowMajor"),
    ("l0c L0Clayout", "ub RowMajor"),
    ("l0c L0Clayout", "l1 zN"),
    ("gm RowMajor", "ub RowMajor"),
    ("ub RowMajor", "gm RowMajor"),
    ("ub RowMajor", "l1 zN"),
]
_HANDLES = [
    "e = tla.flag('e', <pipe>, <pipe>)",
    "x = tla.mutex('x', 1)",
    "c = tla.cross_flag('c', mode=(2, 2, 0, 1, 4)[<small>])",
]
_SAFE_HANDLES = ["e = tla.flag('e', A.MTE2, A.VECTOR)", _HANDLES[1], "c = tla.cross_flag('c')"]


def source(body, options=""):
    return harness.source(body, ("o", "f", "h", "g", "n"), options)


class Writer(random.Random):
    """Each public method returns the lines of one family of kernels."""

    def control_flow(self):
        starts = [f"{name} = " + self.choice(["0", "n", "n", "tla.Int32(0)"]) for name in "xy"]
        split = self.choice([0, 0, 1, 2])
        return [*starts[:split], *_under("with tla.vector():", starts[split:] + self._block("<simple>", 2))]

    def scalars(self):
        values = ["T = <type>", "a = n.to(T)", "b = row(T, 8)[0]"]
        use = self.choice(["<scalar> <operator> <scalar>", "<convert>"])
        return _under("with tla.vector():", [*values, f"o[0] = tla.as_numeric({use}).to(tla.Int32)"])

    def registers(self):
        start = ["v = a.load()", "w = b.load()", "m = tla.create_mask(pattern=tla.mask.ALL, dtype=T)"]
        body = [*start, *self._block("<lanework>", self.random() < 0.3, 1), "b.store(v)"]
        return self._function("with tla.vec.func(mode='simd'):", body)

    def threads(self):
        body = ["t = A.thread_idx()[0]", "y = t", *self._block("<threadwork>", self.random() < 0.4, 2)]
        return self._function("with tla.vec.func(mode='simt', thread_block_dim=32):", body)

    def copies(self):
        route = self.choice(_ROUTES)
        core = "vector" if "ub" in route[0] or route == _ROUTES[7] else "cube"
        dtype = self.choice(["<type>", "tla.Float32"])
        views = [f"{name} = {self._matrix(*end.split())}" for name, end in zip("ab", route, strict=True)]
        core = self._mostly(core, self.choice(["cube", "vector"]))
        return [f"T = {dtype}", *views, *_under(f"with tla.{core}():", ["tla.copy(b, a<params>)"])]

    def multiplies(self):
        views = [f"a = {self._matrix('l0a', 'zN')}", f"b = {self._matrix('l0b', 'nZ')}"]
        views += ["T = tla.Int32 if T is tla.Int8 else tla.Float32"]
        views += [f"c = {self._matrix('l0c', 'L0Clayout')}"]
        call = self._mostly("tla.mmad(c, a, b<mmad>)", "tla.mmad_mx(c, a, b<mmad>)")
        return ["T = <type>", *views, *_under("with tla.cube():", [call])]

    def views(self):
        like = "b = tla.make_tensor_like(tla.allocate(4096, tla.Float16, S.ub, 256), a, A.RowMajor)"
        use = self.choice(
            [
                "tla.copy(b, a)",
                "tla.copy(a, b)",
                "h[0] = a[<at>, <at>]",
                "o[0] = a.origin_shape[0]",
                "tla.print(a, 4)",
            ]
        )
        return _under("with tla.vector():", ["a = <view>", like, use])

    def synchronisation(self):
        guard = ["with tla.mutex_guard(x):", *_under("", self._block("tla.copy(u, f)", 1, 1))[1:]]
        body = self._block("<sync>", 1, 2) + (guard if self.random() < 0.2 else [])
        head = self.choice(["with tla.vector():", "with tla.vector():", "with tla.cube():", "if n > 0:"])
        return [*_HANDLES, "u = row(tla.Float32, 64)", "y = n", *_under(head, body)]

    def _function(self, head, body):
        name, lanes = self.choice([*_LANES.items(), ("Float32", 64), ("Float16", 128), ("Int32", 64)])
        length = self._mostly(lanes, self.choice([lanes // 2, 8, 2 * lanes]))
        views = [f"T = {self._mostly(f'tla.{name}', '<rare>')}", f"a, b = row(T, {length}), row(T, {length})"]
        return [*_SAFE_HANDLES, *views, *_under("with tla.vector():", _under(head, body))]

    def _matrix(self, space, layout):
        dtype, tag = self._mostly("T", "<type>"), self._mostly(f"A.{layout}", "<layout>")
        size = self._mostly("64, 64", "<size>, <size>")
        if space == "gm":
            layout = f"tla.make_layout_with_tag(({size}), {dtype}, {tag})"
            return f"tla.make_tensor(tla.recast_ptr(g.ptr, dtype=T), {layout})"
        return f"matrix({self._mostly(f'S.{space}', '<space>')}, {dtype}, {tag}, {size})"

    def _mostly(self, usual, rare):
        return usual if self.random() < 0.9 else rare

    def _block(self, statement, depth, most=3):
        lines = []
        for _ in range(self.randint(1, most)):
            if not depth or self.random() < 0.45:
                lines.append(statement)
                continue
            plain = ["if n > 1:", "for i in range(n):", "for j in tla.range_constexpr(2):", "if G == 4:"]
            head = self.choice(RULES["head"] if statement == "<simple>" else plain)
            lines += _under(head, self._block(statement, depth - 1, 2))
            if head.startswith("if") and self.random() < 0.3:
                lines += _under("else:", self._block(statement, depth - 1, 2))
        return lines

    def _expand(self, text, depth=0):
        def choose(match):
            choices = RULES[match[1]]
            leaves = [choice for choice in choices if "<" not in choice] or choices
            return self._expand(self.choice(leaves if depth > 2 else choices), depth + 1)

        return re.sub(r"<([a-z_]+)>", choose, text)


FAMILIES = [name for name in vars(Writer) if not name.startswith("_")]


def _under(head, lines):
    return [head, *(f"    {line}" for line in lines)]


def generate(seed, count, families=FAMILIES):
    """Returns (family, body) for `count` distinct kernels that are valid Python, the families in turn."""
    writer, found = Writer(seed), {}
    while len(found) < count:
        family = families[len(found) % len(families)]
        body = writer._expand("\n".join(getattr(writer, family)()))
        with contextlib.suppress(SyntaxError):
            compile(source(body), "probe", "exec")
            found[body] = family
    return [(family, body) for body, family in found.items()]
