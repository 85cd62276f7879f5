"""The values that the attributes of instructions can take."""

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")
