"""Lays tasks out on one block: its cube core and two vector cores, or whichever kind is needed alone."""

from contextlib import ExitStack, contextmanager

from simulator.compiler.ir.program import Program
from simulator.compiler.lowering.cube import CubeCore
from simulator.compiler.lowering.emitter import Emitter
from simulator.compiler.lowering.ordering import Ordering
from simulator.compiler.lowering.placement import place
from simulator.compiler.lowering.tasks import Task
from simulator.compiler.lowering.threads import run_threads
from simulator.compiler.lowering.vector import VectorCores

_MAX_CONTEXT = 4


def schedule(source: Program, tasks: list[Task], limit: int) -> Program:
    out = Emitter(source, limit)
    with out.activated():
        place(out, tasks)
        products = [task for task in tasks if task.core == "cube"]
        units: dict[str, CubeCore | VectorCores] = {}
        vector_cores = 2 if products else 1
        if products:
            out.location = products[0].location
            units["cube"] = CubeCore(out, products)
        if others := [task for task in tasks if task.core == "vector"]:
            out.location = others[0].location
            units["vector"] = VectorCores(out, vector_cores)
        ordering = Ordering(out, tasks, vector_cores)
        _for_all_slots(out, units, "set_flag")
        for position, task in enumerate(tasks):
            out.location, unit = task.location, units[task.core]
            ordering.emit_before(position)
            with out.region("on_core", task.core, core=task.core), ExitStack() as loops:
                # Loops of one trip tell the viewer and diagnostics which iteration this was.
                for variable, index in task.context[-_MAX_CONTEXT:]:
                    loops.enter_context(contextmanager(out.loop)(variable, index, index + 1, keep=True))
                if isinstance(unit, VectorCores) and not task.formula:
                    run_threads(unit, task)
                else:
                    unit.run(task)
        _for_all_slots(out, units, "wait_flag")
    return out.finish()


def _for_all_slots(out: Emitter, units: dict[str, CubeCore | VectorCores], action: str) -> None:
    for core, unit in units.items():
        with out.region("on_core", core, core=core):
            for channel in unit.channels:
                channel.for_all_slots(action)
