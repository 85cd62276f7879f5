"""Stages a whole kernel: its arguments, its body, and the checks that need all of it."""

import inspect
from collections.abc import Sequence

from simulator.compiler.ir.arguments import ArgumentSpec
from simulator.compiler.ir.program import Program
from simulator.compiler.staging.errors import name_of
from simulator.compiler.staging.source import start_of, start_of_wrapped, takes_count
from simulator.errors import fault
from simulator.frontends import tla
from simulator.frontends.tla import passes, rules, sync
from simulator.frontends.tla.arguments import argument
from simulator.frontends.tla.calls import CallChecker
from simulator.frontends.tla.functions import TlaJitFunction
from simulator.frontends.tla.state import KernelState, refuse


def stage(kernel: object, specs: Sequence[ArgumentSpec]) -> Program:
    if not isinstance(kernel, TlaJitFunction):
        raise fault("invalid-kernel.tla-not-a-kernel", start_of_wrapped(kernel), name=name_of(kernel))
    function = kernel.fn
    at = start_of(function)
    parameters = list(inspect.signature(function).parameters.values())
    if not takes_count(parameters, len(specs)):
        names = [parameter.name for parameter in parameters]
        raise refuse(
            "parameter-count", at=at, name=function.__name__, names=names, count=len(names), given=len(specs)
        )
    CallChecker(function, set())
    state = KernelState(function.__name__, bool(kernel.options["auto_sync"]), tla)
    with state.activated():
        given = [(p, argument(state, p.name, spec, at)) for p, spec in zip(parameters, specs, strict=False)]
        keywords = {p.name: value for p, value in given if p.kind is p.KEYWORD_ONLY}
        rules.call(function, [value for p, value in given if p.name not in keywords], keywords)
    sync.check_flags(state)
    program = state.finish()
    passes.check_functions(program.body)
    passes.check_prints(program)
    if state.auto_sync:
        passes.check_automatic_mutexes(program)
    return program
