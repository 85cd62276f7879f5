"""How a vector core has its cube core work for it.

A request follows what the vector core's scalar unit knows, and a reply follows the cube core's work. The cube
core cannot reach UB, so those operands pass through the system workspace in GM.
"""

from simulator.isa.dtypes import BLOCK_BYTES
from simulator.isa.layouts import round_up
from simulator.machine.matmul.issuing import Issuer, Matrix
from simulator.trace.events import Event

_SYSTEM_WORKSPACE = 16 << 20
_SHARE = 320 << 10  # of each vector core, counted from the end


class _Shares(dict[int, "Client"]):
    """The last client of each share of the workspace, since blocks take turns on the chip's cores."""


class Client:
    """Of one vector core."""

    def __init__(self) -> None:
        self.workspace: Matrix | None = None
        self.reply: Event | None = None  # the last one
        self.fetched: Event | None = None  # follows the last copy out of the workspace
        self.shared_products: list[Event | None] = []  # the reply to each that both vector cores ask for
        self._areas: dict[object, tuple[int, int]] = {}  # each one's start and size
        self._used = 0

    def request(self, vector: Issuer) -> Issuer:
        """Returns the issuer of the cube core."""
        cube = vector._replace(core=vector.core.neighbours["AIC"])
        cube.wait("SCALAR", vector.signal("SCALAR", "Matmul request", "cross_set"))
        return cube

    def answer(self, cube: Issuer, pipe: str = "FIX") -> Event:
        self.reply = cube.signal(pipe, "Matmul reply", "cross_set")
        return self.reply

    def area(self, vector: Issuer, owner: object, like: Matrix, size: int) -> Matrix:
        """Returns room in the workspace for a matrix in UB."""
        if self.workspace is None:
            raise vector.refusal("workspace")
        core = vector.core
        share, shares = (
            core.block % core.launch.chip.ai_cores * 2 + core.sub_block,
            core.launch.state[_Shares],
        )
        if (earlier := shares.get(share, self)) is not self:
            vector.wait("SCALAR", earlier.reply)
            vector.wait("SCALAR", earlier.fetched)
        shares[share] = self
        if size > self._areas.get(owner, (0, -1))[1]:
            self._areas[owner] = self._used, size
            self._used += round_up(size, BLOCK_BYTES)
        if self._used > _SHARE:
            raise vector.lacks(f"UB operands > {_SHARE >> 10} KiB")
        start = self.workspace.offset + _SYSTEM_WORKSPACE - (share + 1) * _SHARE + self._areas[owner][0]
        view = self.workspace.view._replace(dtype=like.view.dtype)
        return like._replace(view=view, buffer=self.workspace.buffer, offset=start)

    def send(self, vector: Issuer, owner: object, local: Matrix, count: int) -> Matrix:
        """Copies an input out of UB, and returns the copy."""
        copy = self.area(vector, owner, local, count * local.size)
        vector.wait("MTE3", self.reply)
        vector.order("VECTOR", "MTE3", "V_MTE3")
        vector.move(copy, local, (1, 1, count))
        vector.order("MTE3", "SCALAR", "MTE3_S")
        return copy

    def fetch(
        self, vector: Issuer, local: Matrix, copy: Matrix, rows: int, cols: int, reply: Event | None
    ) -> None:
        """Copies a result into UB, where vector instructions may use it at once."""
        vector.wait("MTE2", reply)
        vector.order("VECTOR", "MTE2", "V_MTE2")
        vector.order("MTE3", "MTE2", "MTE3_MTE2")
        vector.issue("barrier", pipe="MTE2")
        vector.move(local, copy, (1, rows, cols))
        vector.order("MTE2", "VECTOR", "MTE2_V")
        self.fetched = vector.signal("MTE2", "Matmul result taken", "cross_set")


def give_way(vector: Issuer, waited: Event) -> None:
    """Ends this core's turn, so that the cube core serves its two vector cores alternately."""
    vector.core.enqueue(vector.core.scalar, waited, None, lambda: None)
