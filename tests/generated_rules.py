"""Writes the table of docs/rules.md from `simulator.isa.constraints`."""

from collections import defaultdict

from simulator.isa.constraints import ON_UB, OVERLAPS
from tests.generated import DOCS, regenerated, table

PAGE = DOCS / "rules.md"
ALIGNMENTS = {"block": "32 B", "result": "one result", "half block": "16 B for f16, 32 B for f32"}


def page():
    rows = defaultdict(lambda: ([], {}))
    for name, rules in ON_UB.items():
        names, pages = rows[rules._replace(page=rules.page.rpartition("/")[0])]
        names.append(f"`{name}`")
        pages[rules.page.rpartition("/")[2].removesuffix(".md")] = None
    lines = [
        (
            ", ".join(names),
            ", ".join(rules.types) or "its own table",
            OVERLAPS[rules.overlap],
            ALIGNMENTS[rules.result_alignment],
            f"{rules.page}: {', '.join(pages)}",
        )
        for rules, (names, pages) in rows.items()
    ]
    heads = ["Instructions", "Types", "A source may overlap the result", "The result is aligned to", "Page"]
    return regenerated(PAGE, table(heads, lines))


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
