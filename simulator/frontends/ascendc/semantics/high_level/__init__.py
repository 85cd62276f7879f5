"""The high-level vector library. Each function takes its operands in the order of C++."""

from simulator.frontends.ascendc.semantics.high_level import elementwise, layouts, norms, rows, softmax

# By the names that the headers send. Some basic instructions have the same names, hence the prefix.
CALLS = {
    f"adv.{name}": function
    for family in (elementwise, layouts, norms, rows, softmax)
    for name, function in family.CALLS.items()
}
