"""A released import path, which the `cases.py` of older challenges use."""

from simulator.compiler.ir.program import Program
from simulator.diagnostics import Line, Location
from simulator.isa.code import Block, Op, View, walk

__all__ = ["Block", "Line", "Location", "Op", "Program", "View", "walk"]
