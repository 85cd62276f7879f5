"""Stores of a vector function, for a whole frame at once. Each is logged, so that it can be undone."""

import numpy as np

from simulator.isa.dtypes import BLOCK_BYTES, REGISTER_BYTES
from simulator.isa.formats import STORAGE, decode
from simulator.machine.origins import per_byte
from simulator.machine.vector.access import BLOCKS, MemoryOp
from simulator.machine.vector.addresses import Addresses
from simulator.machine.vector.frames import Value, tainted
from simulator.machine.vector.touches import Touch


def _as_bytes(items: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(items).view(np.uint8).reshape(len(items), -1)


def _per_row(array: np.ndarray, size: int) -> np.ndarray:
    return array if len(array) == size else array.repeat(size, 0)


class Store(MemoryOp):
    def store(self) -> None:
        value = self.frame.get(self.op.args[3])
        self.run.require_within_tiles(value, self.op.args[3:])
        self._require_aligned(self.size)
        touch, memory, log = self._touch(self.at, self.size), self.region.memory, self.run.log
        touch.values = _per_row(value.data, self.frame.size)
        log.assign(*self.at.items(memory.data, self.size), value.data.view(f"u{self.size}"))
        if value.taint is not None or not self.region.clean:
            shadow = 0 if value.taint is None else per_byte(value.taint, self.size)
            log.assign(*self.at.items(memory.shadow, self.size), shadow)
        self._finish_store(touch, value.taint, self.view.dtype)

    def mask_store(self) -> None:
        mask = self.frame.get(self.op.args[3])
        self.run.require_within_tiles(mask, self.op.args[3:])
        bits = np.zeros((len(mask.data), REGISTER_BYTES), bool)
        step = REGISTER_BYTES // mask.data.shape[1]
        bits[:, ::step] = mask.data
        taint = None if mask.taint is None else mask.taint.reshape(len(bits), BLOCK_BYTES, -1).max(2)
        self._require_aligned(BLOCK_BYTES)
        data = np.packbits(bits, axis=1, bitorder="little")
        self._put(self.at, data, taint, np.ones((1, BLOCK_BYTES), bool), "u8")

    def vstore(self) -> None:
        op, rows = self.op, self.frame.size
        register, mask = self.frame.get(op.args[4]), self.frame.get(op.args[5])
        pattern, size = op.attrs["pattern"], register.data.itemsize
        if pattern == "first":  # it takes no notice of its mask
            mask = Value(np.arange(mask.data.shape[1])[None] == 0)
        active = mask.data if mask.taint is None else mask.data | (mask.taint != 0)
        stored = tainted(
            register.data, None if register.taint is None else register.taint * active, mask.taint
        )
        self.run.require_within_tiles(stored, op.args[4:])
        self._require_aligned(size if pattern in ("first", "unaligned") else BLOCK_BYTES, active)
        data, active = _as_bytes(stored.data), active.repeat(size, 1)
        taint = None if stored.taint is None else stored.taint.repeat(size, 1)
        dtype = self.run.function.types[op.args[4]][2:]
        if recorder := self.run.recorder:
            recorder.require_invariant(self.frame.get(op.args[5]))
            width = int(np.count_nonzero(active[0]))
            recorder.gave_up |= not (active[:, :width].all() and not active[:, width:].any())
            if width:
                recorder.stored(self.region, self.at, width, register)
        if pattern in ("pack16", "pack32"):
            wide = int(pattern[4:]) // 8
            low_halves = np.flatnonzero(np.arange(REGISTER_BYTES) % wide < wide // 2)
            data, active = data.take(low_halves, 1), active.take(low_halves // wide * wide, 1)
            taint, dtype = None if taint is None else taint.take(low_halves, 1), self.view.dtype
        if pattern != "strided":
            self._put(self.at, data, taint, active, dtype)
            return
        stride = self.run.needed(op, self.frame, op.args[3], "address").data.astype(np.int64)
        blocks = (self.at.starts[:, None] + np.arange(BLOCKS) * stride[:, None] * BLOCK_BYTES).ravel()
        data, active = (_per_row(each, rows).reshape(-1, BLOCK_BYTES) for each in (data, active))
        taint = None if taint is None else _per_row(taint, rows).reshape(-1, BLOCK_BYTES)
        self._put(Addresses(blocks), data, taint, active, dtype, np.arange(rows).repeat(BLOCKS))

    def _put(
        self,
        at: Addresses,
        data: np.ndarray,
        taint: np.ndarray | None,
        active: np.ndarray,
        dtype: str,
        rows: np.ndarray | None = None,
    ) -> None:
        """Stores the active bytes of each row of `data` at its address."""
        addresses, memory, log = at.starts, self.region.memory, self.run.log
        count = len(addresses)
        if len(active) > 1 and (active == active[0]).all():
            active = active[:1]
        width = int(np.count_nonzero(active))
        if not width:
            return
        planes = [(memory.data, data)]
        if taint is not None or not self.region.clean:
            planes.append((memory.shadow, np.zeros((1, data.shape[1]), np.uint8) if taint is None else taint))
        if len(active) == 1 and active[0, :width].all():
            touch = self._touch(at, width, rows)
            for plane, values in planes:
                window, where = at.items(plane, width)
                log.assign(window, where, np.ascontiguousarray(values[:, :width]).view(window.dtype)[:, 0])
        else:
            active = _per_row(active, count)
            run_of, edges = np.nonzero(np.diff(active, axis=1, prepend=False, append=False))
            run_of, begins, ends = run_of[::2], edges[::2], edges[1::2]
            runs = Addresses(addresses[run_of] + begins)
            touch = self._touch(runs, ends - begins, run_of if rows is None else rows[run_of])
            where = (addresses[:, None] + np.arange(active.shape[1]))[active]
            for plane, values in planes:
                log.assign(plane, where, np.broadcast_to(values, active.shape)[active])
        if self.run.launch.keep_values:
            touch.values = _per_row(data, count).view(STORAGE[dtype])
        self._finish_store(touch, taint, dtype)

    def _finish_store(self, touch: Touch, taint: np.ndarray | None, dtype: str) -> None:
        if self.run.launch.keep_values and touch.values is not None:
            touch.numbers = decode(touch.values, dtype)
        if taint is not None:
            self.origins.wrote_junk(self.region, touch.footprint, self.op.location, self.run.context)
