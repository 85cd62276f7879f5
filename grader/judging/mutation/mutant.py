"""A solution with one small change inside one TODO. Nothing here depends on the language."""

from typing import NamedTuple


class Mutant(NamedTuple):
    todo: int
    line: int  # where the change starts
    kind: str  # "name", "constant", "operator", "operand" or "statement"
    before: str  # the changed lines as one, without comments
    after: str  # the same after the change; `mutants.toml` names a mutant by it
    text: str  # the whole file, in which every other line keeps its number
