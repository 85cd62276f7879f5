"""How often we give the vendor's verdict on random kernels: `vendor_agreement.py [SEED [COUNT]]`."""

import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))
TARGET = 0.95


def main(seed: int = 2027, count: int = 800) -> int:
    from grader.runners.vendor import Job, ask_vendor
    from tests.tla import harness, probes

    kernels = probes.generate(seed, count)
    answers = ask_vendor([Job("k", probes.SPECS, "k.py", probes.source(body)) for _, body in kernels])
    verdicts: Counter[tuple[bool, bool]] = Counter()
    for (family, body), theirs in zip(kernels, answers, strict=True):
        ours = harness.objection(probes.source(body), probes.SPECS)
        verdicts[not theirs, not ours] += 1
        if objection := None if ours and theirs else ours or theirs:
            print(f"# {family}: {objection.key} {objection.fields}\n{body}\n")
    agreed = verdicts[True, True] + verdicts[False, False]
    print(
        f"Agreed on {agreed} of {count}: {verdicts[True, True]} accepted, {verdicts[False, False]} rejected."
    )
    print(f"Only we rejected {verdicts[True, False]}; only the vendor rejected {verdicts[False, True]}.")
    return agreed < TARGET * count


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
