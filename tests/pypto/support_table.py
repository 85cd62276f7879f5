"""Writes the support table of docs/reference/pypto.md from the names that `import pypto` offers."""

from importlib import import_module

from simulator.frontends.pypto import missing, types
from simulator.frontends.pypto.methods import METHODS
from simulator.frontends.pypto.tensor import Tensor
from tests.generated import DOCS, regenerated, table

PAGE = DOCS / "reference/pypto.md"
GROUPS = {
    "Tensors": ["tensor", "shaping"],
    "Indices and order": ["indexing", "sorting"],
    "Loops and run-time integers": ["control", "symbolic"],
    "Elementwise, one instruction each": ["elementwise"],
    "Elementwise, as formulas": ["functions", "division"],
    "Reductions": ["reductions"],
    "The Cube": ["matmul"],
    "Tile shapes and options": ["settings"],
}


def offered(*modules):
    return [name for each in modules for name in import_module(f"simulator.frontends.pypto.{each}").__all__]


def page():
    dtypes, lacking = {*types.DataType.__members__}, {*METHODS[missing].split()}
    present = {dtype.name for dtype in types.IR_TYPES}
    rows = {
        "Kernels": [
            "jit",
            "function",
            "from_torch",
            "frontend.jit",
            *(f"frontend.{name}" for name in offered("frontend")),
        ],
        "Experimental": [f"experimental.{name}" for name in offered("experimental")],
        **{title: offered(*modules) for title, modules in GROUPS.items()},
        "Members of `Tensor`": {name for name in vars(Tensor) if name[0] != "_"}
        - lacking
        - {"become_argument", "define", "emit", "require_fit"},
        "Element types": present,
        "Other types": {*types.__all__} - dtypes,
        "**Missing** element types": dtypes - present,
        "**Missing**": [*missing.__all__, "cost_model", "distributed", "pypto_impl"],
    }
    lines = [(title, ", ".join(f"`{name}`" for name in sorted(names))) for title, names in rows.items()]
    return regenerated(PAGE, table(["Group", "Names"], lines))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
