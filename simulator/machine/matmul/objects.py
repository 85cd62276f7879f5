"""A `Matmul` object: its operands, the order of its blocks, and where each block goes."""

from collections import deque
from collections.abc import Callable, Iterator
from itertools import product as every_pair
from types import SimpleNamespace
from typing import Any

from simulator.diagnostics import Diagnostic
from simulator.isa.dtypes import BLOCK_BYTES, FP4, size_of
from simulator.isa.layouts import FRACTAL_ROWS, ceil_div, round_up
from simulator.isa.matmul import LAYOUT_AXES, SETTINGS, TRIANGLES
from simulator.machine.matmul.issuing import Issuer, Matrix
from simulator.machine.matmul.mx_scales import K_PER_PAIR, Scales
from simulator.machine.matmul.pipeline import Pipeline, Slot
from simulator.machine.matmul.planning import Block, Factor, Product, planned
from simulator.machine.matmul.service import Client, free_l1, give_way, in_cube_core, writes_ub
from simulator.trace.events import Event

_SIZES = ("single_core_m", "single_core_n", "single_core_k", "base_m", "base_n", "base_k")
_MAY_LIE_IN_L1 = ("a", "b", "scaleA", "scaleB")
_MOST_BLOCKS = 1 << 20


class Matmul:
    """Each step of `isa.matmul.STEPS` is a method, which takes the caller's issuer and a tensor."""

    def __init__(self, kinds: dict[str, Any], client: Client | None, pipeline: Pipeline) -> None:
        self.kinds, self.client, self.pipeline = kinds, client, pipeline
        self.given: Any = SimpleNamespace(**dict.fromkeys(SETTINGS, 0))
        self.found = self.position = 0
        self._sum_type = "i32" if kinds["a_type"] == "i8" else "f32"
        self._is_scaled = kinds["c_type"] != self._sum_type and (
            kinds["a_type"] == "i8" or size_of(kinds["c_type"]) == 1
        )
        self._tensors: dict[str, Matrix] = {}
        self._transposed = {"a": False, "b": False}
        self._is_local = {"a": False, "b": False}  # Such a matrix is only as large as one core's share.
        self._mx: dict[str, tuple[bool, bool, bool]] = {}  # NZ, transposed, and only one core's share
        self._scales: Matrix | int | None = None
        self._round: tuple[Product, Iterator[Block]] | None = None
        self._terms: list[tuple[Product, Block]] = []  # of the sum in L0C
        self._slot: Slot | None = None
        self._ahead: deque[tuple[Block, int, Event | None]] = deque()  # results in the workspace
        self._reply: Event | None = None
        self._batches_taken = 0

    # Operands

    def _keep(self, caller: Issuer, role: str, tensor: Matrix) -> None:
        if tensor.view.space == "ub" and self.client:
            tensor = self.client.send(caller, (self, role), tensor, max(self.given.size, 0))
        elif tensor.view.space != "gm" and (tensor.view.space != "l1" or role not in _MAY_LIE_IN_L1):
            raise caller.lacks(f"{role} in {tensor.view.space.upper()}")
        elif tensor.view.space == "l1" and self.client:
            caller.order("MTE3", "SCALAR", "MTE3_S")
            tensor = tensor._replace(buffer=in_cube_core(caller, tensor.buffer))
        self._tensors[role] = tensor

    def _set_factor(self, caller: Issuer, role: str, tensor: Matrix) -> None:
        if tensor.view.space == "l1" and self.kinds[f"{role}_format"] != "NZ":
            raise caller.lacks("CubeFormat::ND in L1")
        self._keep(caller, role, tensor._replace(view=tensor.view._replace(dtype=self.kinds[f"{role}_type"])))
        self._transposed[role], self._is_local[role] = bool(self.given.transposed), tensor.view.space != "gm"
        self._round = None

    def set_a(self, caller: Issuer, tensor: Matrix) -> None:
        self._set_factor(caller, "a", tensor)

    def set_b(self, caller: Issuer, tensor: Matrix) -> None:
        self._set_factor(caller, "b", tensor)

    def _set_mx(self, caller: Issuer, role: str, tensor: Matrix) -> None:
        if tensor.view.space == "l1" and not self.given.is_nz:
            raise caller.lacks("CubeFormat::ND in L1")
        self._keep(caller, f"scale{role.upper()}", tensor)
        self._mx[role] = bool(self.given.is_nz), bool(self.given.transposed), tensor.view.space != "gm"
        self._round = None

    def set_mx_a(self, caller: Issuer, tensor: Matrix) -> None:
        self._set_mx(caller, "a", tensor)

    def set_mx_b(self, caller: Issuer, tensor: Matrix) -> None:
        self._set_mx(caller, "b", tensor)

    def set_bias(self, caller: Issuer, tensor: Matrix) -> None:
        narrower = ("f16", "bf16") if writes_ub(caller) else ("f16",)
        if tensor.view.dtype not in (self._sum_type, *narrower * (self._sum_type == "f32")):
            raise caller.lacks(f"bias of {tensor.view.dtype}")
        if not self.given.is_bias:
            found = Diagnostic("invalid-kernel.matmul-bias", {}, caller.location, severity="warning")
            caller.core.launch.report(found, caller.context)
        self._keep(caller, "bias", tensor)

    def disable_bias(self, caller: Issuer, _: Matrix) -> None:
        self._tensors.pop("bias", None)

    def set_scales(self, caller: Issuer, tensor: Matrix) -> None:
        self._keep(caller, "scales", tensor._replace(view=tensor.view._replace(dtype="u64")))
        self._scale_by(caller, self._tensors["scales"])

    def set_scale(self, caller: Issuer, _: Matrix) -> None:
        self._scale_by(caller, self.given.scale)

    def _scale_by(self, caller: Issuer, scales: Matrix | int) -> None:
        self._scales = scales
        self._is_scaled |= writes_ub(caller) and self.kinds["c_type"] != "i32"  # The 950 also scales floats.

    def set_index(self, caller: Issuer, tensor: Matrix) -> None:
        self._keep(caller, "index", tensor._replace(view=tensor.view._replace(dtype="u8")))

    def set_workspace(self, caller: Issuer, tensor: Matrix) -> None:
        self._keep(
            caller, "workspace", tensor._replace(view=tensor.view._replace(dtype=self.kinds["c_type"]))
        )

    def set_system(self, caller: Issuer, tensor: Matrix) -> None:
        if self.client and tensor.view.space == "gm":
            self.client.workspace = tensor

    def end(self, caller: Issuer, _: Matrix) -> None:
        self._round = None

    def _tensor(self, caller: Issuer, role: str) -> Matrix:
        if role not in self._tensors:
            raise caller.refusal("unset", name={"a": "A", "b": "B"}.get(role, role))
        return self._tensors[role]

    def _factor(self, caller: Issuer, role: str, batch: int | None) -> Factor:
        given, stored = self.given, self._tensor(caller, role)
        packed, is_sparse = bool(given.packed), role == "b" and "index" in self._tensors
        k_in_rows = (self._transposed[role] == (role == "b")) != (
            self.kinds[f"{role}_format"] == "COLUMN_MAJOR"
        )
        if not k_in_rows and (is_sparse or (packed and role == "a")):
            raise caller.lacks(f"isTranspose{role.upper()}={self._transposed[role]}")
        factor = Factor(role.upper(), stored, k_in_rows, 1 + (packed or is_sparse), packed)
        extent = self._extent(role, self._is_local[role] or batch is not None)
        if given.has_mx_scales:
            factor = factor._replace(mx=self._mx_of(caller, factor, batch))
        elif stored.view.dtype in FP4:
            raise caller.lacks("FP4 with no MatmulWithScalePolicy")
        rows, cols = factor.as_stored(*extent)
        if self.kinds[f"{role}_format"] == "NZ":
            rows, cols = round_up(rows, FRACTAL_ROWS), round_up(cols, factor.width)
            stored = stored.by_fractals(rows, factor.width)
        else:
            if self._is_local[role] and writes_ub(caller):
                cols = round_up(cols, factor.width)
            stored = stored.by_rows(cols)
        return factor._replace(
            stored=stored if batch is None else self._of_batch(role, stored, batch, rows * cols)
        )

    def _mx_of(self, caller: Issuer, factor: Factor, batch: int | None) -> Scales:
        given, role, tensor = self.given, factor.name.lower(), self._tensor(caller, f"scale{factor.name}")
        if batch is not None:
            raise caller.lacks("IterateBatch with MX scales")
        if factor.packed and given.single_core_k % (2 if factor.k_in_rows else K_PER_PAIR):
            raise caller.lacks(f"FP4 with K = {given.single_core_k}")
        if given.base_k % K_PER_PAIR:
            raise caller.refusal("size", name="base_k", value=given.base_k, least=1, multiple=K_PER_PAIR)
        is_nz, transposed, is_local = self._mx[role]
        return Scales.of(tensor, is_nz, transposed == (role == "b"), *self._extent(role, is_local))

    def _extent(self, role: str, is_share: bool) -> tuple[int, int]:
        """Returns a stored matrix's size along M or N, and along K."""
        given = self.given
        if is_share:
            return given.single_core_m if role == "a" else given.single_core_n, given.single_core_k
        return (given.m, given.k_a) if role == "a" else (given.n, given.k_b)

    def _of_batch(self, role: str, first: Matrix, batch: int, elements: int) -> Matrix:
        """Returns one matrix of a batch, whose layout may weave the rows of several together."""
        if (layout := self.kinds[f"{role}_layout"]) not in ("BSNGD", "SBNGD"):
            return first.moved(batch * elements)
        b, s, n, g, d = (
            getattr(self.given, f"{role}_layout_info_{axis}") for axis in LAYOUT_AXES[role].split()
        )
        if layout == "SBNGD":
            return first.by_rows(b * n * g * d).moved(batch * d)
        outer, head = divmod(batch, max(n * g, 1))
        return first.by_rows(n * g * d).moved((outer * s * n * g + head) * d)

    def _product(
        self, caller: Issuer, batches: tuple[int | None, int | None, int] = (None, None, 0)
    ) -> Product:
        given = self.given
        for name in _SIZES:
            is_base = name.startswith("base")
            unit = FRACTAL_ROWS if is_base and name != "base_k" else 1
            if (value := getattr(given, name)) < is_base or value % unit:
                raise caller.refusal("size", name=name, value=value, least=int(is_base), multiple=unit)
        factors = [self._factor(caller, "a", batches[0]), self._factor(caller, "b", batches[1])]
        bias = self._tensors.get("bias")
        if "index" in self._tensors:
            index = self._tensors["index"].by_fractals(round_up(given.n, FRACTAL_ROWS), 8)
            factors.append(Factor("index", index, True, 8))
            if given.single_core_k % 64 or given.packed:
                raise caller.lacks("sparse B with K % 64 != 0")
        for factor in factors:
            axis = "k" if factor.k_in_rows else "m" if factor.name == "A" else "n"
            base, unit = getattr(given, f"base_{axis}"), factor.width * factor.k_per_element
            cuts = getattr(given, f"single_core_{axis}") > base and (factor.k_in_rows or factor.stored.cols)
            if cuts and base % unit:
                raise caller.refusal("size", name=f"base_{axis}", value=base, least=1, multiple=unit)
        bias = bias and bias.moved(0 if given.shares_bias else batches[2] * given.single_core_n)
        chip, room = caller.core.launch.chip, free_l1(caller.core)
        return planned(tuple(factors), bias, self._is_scaled, self._sum_type, given, chip, room)

    def _blocks(self, caller: Issuer) -> Iterator[Block]:
        """Order 0 runs down M first, `step_n` blocks abreast. Order 1 is its mirror image."""
        given, triangle = self.given, TRIANGLES[self.given.triangle % len(TRIANGLES)]
        m, n, k = given.single_core_m, given.single_core_n, given.single_core_k
        counts = ceil_div(m, given.base_m), ceil_div(n, given.base_n)
        if counts[0] * counts[1] > _MOST_BLOCKS:
            raise caller.lacks(f"> {_MOST_BLOCKS} blocks")
        along_n = given.iterate_order == 1
        along, across = counts[::-1] if along_n else counts
        abreast = max(given.step_m if along_n else given.step_n, 1)
        k_step = given.base_k if given.partial_output else max(k, 1)
        for first in range(0, across if along else 0, abreast):
            for pair in every_pair(range(along), range(first, min(first + abreast, across))):
                i, j = pair[::-1] if along_n else pair
                if (triangle == "upper" and i > j) or (triangle == "lower" and i < j):
                    continue
                row, col = i * given.base_m, j * given.base_n
                shape = min(given.base_m, m - row), min(given.base_n, n - col)
                for start in range(0, k, k_step):
                    yield Block(row, col, *shape, start, min(start + k_step, k))

    # Results

    def _c_width(self) -> int:
        """Returns the multiple to which the rows of C are padded."""
        size, form = size_of(self.kinds["c_type"]), self.kinds["c_format"]
        if form == "NZ":
            return 8 if self.given.channel_split and size == 4 else max(FRACTAL_ROWS, BLOCK_BYTES // size)
        return BLOCK_BYTES // size if form == "ND_ALIGN" else 1

    def _shaped(self, tensor: Matrix, rows: int, cols: int) -> Matrix:
        tensor = tensor._replace(view=tensor.view._replace(dtype=self.kinds["c_type"]))
        if self.kinds["c_format"] == "COLUMN_MAJOR":
            return tensor.by_rows(rows)._replace(by_columns=True)
        if self.kinds["c_format"] == "NZ":
            return tensor.by_fractals(rows, self._c_width())
        return tensor.by_rows(round_up(cols, self._c_width()))

    def _elements(self, rows: int, cols: int) -> int:
        return rows * round_up(cols, self._c_width())

    def _whole(self, tensor: Matrix, is_local: bool) -> Matrix:
        given = self.given
        if is_local:
            return self._shaped(tensor, given.single_core_m, given.single_core_n)
        return self._shaped(tensor, given.m, given.k_c or given.n)

    def _compute(self, cube: Issuer, product: Product, block: Block, adds: bool = False) -> None:
        self.pipeline.arrange(cube, product.rings)
        if adds and self._terms:
            slot = self._held(cube)
            cube.wait("CUBE", slot.freed)
            slot.freed = None
        else:
            self._slot = slot = self.pipeline.take(cube, "CO1", "CUBE")
            self._terms = slot.holds = []
        self.pipeline.multiply(cube, product, block, slot.as_matrix(self._sum_type), bool(self._terms))
        self._terms.append((product, block))

    def _held(self, cube: Issuer) -> Slot:
        """Returns the buffer with this object's sum. If another has taken it, computes the sum again."""
        if not self._terms or self._slot is None:
            raise cube.refusal("no-block")
        if self._slot.holds is not self._terms:
            terms, self._terms = self._terms, []
            for product, block in terms:
                self._compute(cube, product, block, adds=True)
        return self._slot

    def _write(self, cube: Issuer, target: Matrix) -> None:
        slot, block = self._held(cube), self._terms[-1][1]
        if self._is_scaled and self._scales is None:
            raise cube.refusal("scales")
        zeros = round_up(block.n, self._c_width()) - block.n if self.kinds["c_format"] == "ND_ALIGN" else 0
        scales = self._scales if self._is_scaled else None
        self.pipeline.write(cube, slot, self._sum_type, block, target, scales, self.given, zeros)

    def _on_cube(self, caller: Issuer) -> Issuer:
        return self.client.request(caller) if self.client else caller

    def _output(
        self, caller: Issuer, tensor: Matrix, elements: int, work: Callable[[Issuer, Matrix], None]
    ) -> Matrix:
        """Has the cube core write to a tensor. For one in UB, it writes to the copy that is returned."""
        if tensor.view.space != "gm" and not (tensor.view.space == "ub" and self.client):
            raise caller.lacks(f"C in {tensor.view.space.upper()}")
        target, client = tensor._replace(view=tensor.view._replace(dtype=self.kinds["c_type"])), self.client
        if client and tensor.view.space == "ub":
            if self.given.atomic:
                raise caller.lacks("enAtomic with C in UB")
            if not writes_ub(caller):
                target = client.area(caller, "c", target, elements * target.size)
        cube = self._on_cube(caller)
        if client and target.view.space == "ub":
            target = client.opened(caller, cube, target)
        elif client and tensor.view.space == "ub":
            cube.wait("FIX", client.fetched)
        cube.issue("barrier", pipe="FIX")  # Two calls may write the same bytes.
        work(cube, target)
        self._reply = client.answer(cube) if client else None
        return target

    def _fetch(self, caller: Issuer, tensor: Matrix, copy: Matrix, count: int, reply: Event | None) -> None:
        if self.client and tensor.view.space == "ub":
            local = tensor._replace(view=tensor.view._replace(dtype=copy.view.dtype))
            self.client.fetch(caller, local, copy.by_rows(0), 1, count, reply)

    def wait(self, caller: Issuer, _: Matrix) -> None:
        if self._reply:
            caller.wait("SCALAR", self._reply)
            if not self.found:  # Otherwise the block is still in L0C, where the other core would replace it.
                give_way(caller, self._reply)

    # Steps

    def _next(self, caller: Issuer) -> tuple[Product, Block] | None:
        if self._round is None:
            self._round = self._product(caller), self._blocks(caller)
        product, block = self._round[0], next(self._round[1], None)
        self.found, self._reply = block is not None, None
        if block is None:
            self._round = None
        elif self.given.splits_rows:  # Each vector core takes half of the rows, and the first an odd one.
            first = ceil_div(block.m, 2)
            second = block._replace(row=block.row + first, m=block.m - first)
            block = second if caller.core.sub_block else block._replace(m=first)
        return block and (product, block)

    def iterate(self, caller: Issuer, _: Matrix) -> None:
        if term := self._next(caller):
            self._compute(cube := self._on_cube(caller), *term, adds=bool(self.given.partial_sum))
            self._reply = self.client.answer(cube, "CUBE") if self.client else None

    def iterate_into(self, caller: Issuer, tensor: Matrix) -> None:
        if self.client or (tensor.view.space, tensor.view.dtype) != ("l0c", self._sum_type):
            raise caller.lacks(f"Iterate into {tensor.view.space.upper()} of {tensor.view.dtype}")
        if term := self._next(caller):
            self.pipeline.arrange(caller, term[0].rings)
            self.pipeline.multiply(caller, *term, tensor, bool(self.given.partial_sum))

    def iterate_ahead(self, caller: Issuer, _: Matrix) -> None:
        """Starts on all blocks. Without a workspace to keep them in, each waits until it is asked for."""
        self._round, self.found, position = None, 1, 0
        self._ahead.clear()
        if (
            self.client
            and not self.given.splits_rows
            and "workspace" in self._tensors
            and self.kinds["c_in_ub"]
        ):
            product, cube = self._product(caller), self._on_cube(caller)
            cube.wait("FIX", self.client.fetched)
            cube.issue("barrier", pipe="FIX")
            for block in self._blocks(caller):
                self._compute(cube, product, block)
                self._write(cube, self._shaped(self._tensors["workspace"].moved(position), block.m, block.n))
                self._ahead.append((block, position, self.client.answer(cube)))
                position += self._elements(block.m, block.n)

    def next_ahead(self, caller: Issuer, tensor: Matrix) -> None:
        """With no tensor, it only says where in the workspace the block lies."""
        if not self._ahead and tensor.view.name:
            if term := self._next(caller):
                self._compute(self._on_cube(caller), *term)
            self.given.sequential |= tensor.view.space == "ub"
            return self.get_c(caller, tensor)
        if not self._ahead:
            raise caller.refusal("no-block")
        if tensor.view.name and tensor.view.space != "ub":
            raise caller.lacks("GetTensorC<false> from the workspace to GM")
        block, self.position, self._reply = self._ahead.popleft()
        copy, self.found = self._tensors["workspace"].moved(self.position), 0
        return self._fetch(caller, tensor, copy, self._elements(block.m, block.n), self._reply)

    def get_c(self, caller: Issuer, tensor: Matrix) -> None:
        if not self._terms:
            raise caller.refusal("no-block")
        block, given, is_local, self.found = self._terms[-1][1], self.given, tensor.view.space == "ub", 0
        if given.splits_rows and not (given.sequential and is_local):
            raise caller.lacks("SplitMMatmulPolicy with enSequentialWrite=false, or C in GM")
        if given.sequential or (block.m, block.n, is_local) == (
            given.single_core_m,
            given.single_core_n,
            True,
        ):
            count = self._elements(block.m, block.n)
            copy = self._output(
                caller, tensor, count, lambda cube, to: self._write(cube, self._shaped(to, block.m, block.n))
            )
            return self._fetch(caller, tensor, copy, count, self._reply)

        def in_place(target: Matrix) -> Matrix:
            return self._whole(target, is_local).at(block.row, block.col)

        count = self._elements(given.single_core_m, given.single_core_n)
        copy = self._output(caller, tensor, count, lambda cube, to: self._write(cube, in_place(to)))
        if self.client and is_local:
            self.client.fetch(caller, in_place(tensor), in_place(copy), block.m, block.n, self._reply)
        return None

    def _all_blocks(self, cube: Issuer, product: Product, whole: Matrix, sequential: bool = False) -> None:
        if self.given.splits_rows:
            raise cube.lacks("SplitMMatmulPolicy with IterateAll or IterateBatch")
        for block in self._blocks(cube):
            self._compute(cube, product, block)
            self._write(
                cube, self._shaped(whole, block.m, block.n) if sequential else whole.at(block.row, block.col)
            )

    def iterate_all(self, caller: Issuer, tensor: Matrix) -> None:
        given, is_local, self._round, self.found = self.given, tensor.view.space == "ub", None, 0
        if given.partial_output or (given.shares_product and self.client and is_local):
            raise caller.lacks("IterateAll with isPartialOutput, or into UB with IBShare")
        if given.sequential and (given.single_core_m > given.base_m or given.single_core_n > given.base_n):
            raise caller.lacks("IterateAll(enSequentialWrite=true) of several blocks")
        if self.client and given.shares_product:  # The first of the two vector cores to ask has it done.
            own = self.client.shared_products
            other = caller.core.neighbours.get(f"AIV{1 - caller.core.sub_block}")
            if other and len(done := other.state[Client].shared_products) > len(own):
                self._reply = done[len(own)]
                return own.append(self._reply)
        product, count = self._product(caller), self._elements(given.single_core_m, given.single_core_n)
        copy = self._output(
            caller,
            tensor,
            count,
            lambda cube, to: self._all_blocks(cube, product, self._whole(to, is_local), given.sequential),
        )
        if self.client and given.shares_product:
            self.client.shared_products.append(self._reply)
        return self._fetch(caller, tensor, copy, count, self._reply)

    def _batches(self, caller: Issuer, tensor: Matrix, loops: int) -> None:
        given, self._round, self.found = self.given, None, 0
        a, b, each = given.batch_a, given.batch_b, self._elements(given.single_core_m, given.single_core_n)
        if min(a, b, loops) < 1 or max(a, b) % min(a, b):
            raise caller.refusal("batches", a=a, b=b)
        if tensor.view.space == "ub" and self.kinds["c_layout"] in ("BSNGD", "SBNGD"):
            raise caller.lacks(f"IterateBatch into UB with {self.kinds['c_layout']}")
        if given.sequential and (given.single_core_m > given.base_m or given.single_core_n > given.base_n):
            raise caller.lacks("IterateBatch(enSequentialWrite=true) of several blocks")
        count = max(a, b)
        if count * loops > _MOST_BLOCKS:
            raise caller.lacks(f"> {_MOST_BLOCKS} blocks")

        def work(cube: Issuer, target: Matrix) -> None:
            for batch in range(count * loops):
                product = self._product(caller, (batch * a // count, batch * b // count, batch))
                self._all_blocks(cube, product, self._of_batch("c", self._whole(target, True), batch, each))

        self._fetch(
            caller, tensor, self._output(caller, tensor, count * each, work), count * each, self._reply
        )

    def iterate_batch(self, caller: Issuer, tensor: Matrix) -> None:
        self._batches(caller, tensor, 1)

    def iterate_batches(self, caller: Issuer, _: Matrix) -> None:
        self._batches_taken = 0
        self._batches(caller, self._tensor(caller, "workspace"), self.given.loops)

    def next_batch(self, caller: Issuer, _: Matrix) -> None:
        given, start = self.given, self._tensor(caller, "workspace")
        each = self._elements(given.single_core_m, given.single_core_n)
        self.position = (
            self._of_batch("c", start, self._batches_taken, each).offset - start.offset
        ) // start.size
        self._batches_taken += max(given.batch_a, given.batch_b)
