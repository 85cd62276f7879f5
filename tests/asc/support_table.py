"""Writes the support table of docs/reference/asc.md from the names that `import asc` offers."""

from collections import defaultdict

from simulator.frontends.ascendc.python import GROUPS, adv
from simulator.frontends.ascendc.python.summaries import SUMMARIES
from tests.generated import DOCS, regenerated, table

PAGE = DOCS / "reference/asc.md"
OTHERS = {
    "values": "Types and compile-time values.",
    "memory": "Tensors, buffers and queues.",
    "system": "Constants of the chip, for `property`.",
    "parameters": "Parameter structures.",
    "enumerations": "Enumerations.",
    "unsupported": "**Unsupported.** Using one stops the run, and names it.",
}


def page():
    rows = defaultdict(list)
    for group, names in GROUPS.items():
        for name in names:
            rows[SUMMARIES.get(name) or OTHERS[group]].append(f"`{name}`")
    for name, thing in adv.VOCABULARY.items():
        rows[thing.__doc__].append(f"`adv.{name}`")
    rows[adv.matmul.SUMMARY] = [f"`adv.{name}`" for name in adv.matmul.VOCABULARY]
    rows[OTHERS["unsupported"]] = [
        *rows.pop(OTHERS["unsupported"]),
        *(f"`adv.{name}`" for name in adv.LACKING),
    ]
    lines = [(", ".join(names), summary) for summary, names in rows.items()]
    return regenerated(PAGE, table(["Names", "What they do"], lines))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
