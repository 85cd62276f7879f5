"""A released import path, which the `cases.py` of older challenges use."""

from simulator.compiler.ir.program import Block, Op, Program, View, walk
from simulator.diagnostics import Line, Location

__all__ = ["Block", "Line", "Location", "Op", "Program", "View", "walk"]
