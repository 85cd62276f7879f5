"""Times the grading of C++: each challenge after an edit, and a batch of distinct submissions.

Linux only. Times are wall seconds on two cores, and each figure of an edit is a median of turns.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from grader.course.challenge import CPP, Challenge, all_challenges
from grader.judging.soundness import wrong_answers
from grader.runners.kernels import order, programs_for
from grader.runners.native import prepare
from grader.runners.stagers import TrustingStager
from simulator.frontends.ascendc.cpp.toolchain import compiler

GRADE = [sys.executable, "-m", "grader"]
TURNS, IMPORTS, HEADER_SECONDS, BATCH_SECONDS = 5, 8, 0.5, 120


def seconds(*command: object) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - began


def edited(text: str) -> str:
    """Changes the code of every file, so that no cache could serve it."""
    new = f"[[maybe_unused]] static const long edit_@ = {random.getrandbits(48)};\n"
    lines = text.splitlines(keepends=True)
    marked = [
        line + new.replace("@", str(n)) * line.startswith("// ==== op_") for n, line in enumerate(lines)
    ]
    return "".join(marked) + new.replace("@", "last")


def one_edit(challenge: Challenge, folder: Path) -> tuple[float, float, float, float]:
    """Returns the times of `grade`, of our build in it, of the compiler on an empty program, and of NumPy."""
    solution = challenge.solution()
    (answer := folder / challenge.file).write_text(edited(solution.text), encoding="utf-8")
    (empty := folder / "empty.cpp").write_text(edited("int main() {}\n"), encoding="utf-8")
    began = time.perf_counter()
    ordered = order(challenge, solution._replace(text=edited(solution.text)), challenge.cases)
    programs_for(TrustingStager, CPP, ordered)
    build = time.perf_counter() - began
    alone = seconds(*compiler(), "-fno-sanitize=undefined", empty, "-o", folder / "empty")
    if challenge.form == "operator":  # The host's code is built and run first, and then the kernel.
        alone *= 2
    whole = seconds(*GRADE, challenge.id, answer, "--json")
    return whole, build, alone, seconds(sys.executable, "-c", "import numpy")


def edits_hold(challenges: list[Challenge], folder: Path) -> bool:
    holds = True
    for challenge in challenges:
        turns = [one_edit(challenge, folder) for _ in range(TURNS)]
        whole, build, alone, numpy = map(median, zip(*turns, strict=True))
        imports, headers = (whole - build) / numpy, build - alone
        print(
            f"{challenge.id}: {whole:.2f} s; the build {build:.2f} s; the compiler alone {alone:.2f} s; "
            f"the headers add {headers:.2f} s; the rest is {imports:.1f} times `import numpy`"
        )
        holds &= imports <= IMPORTS and headers < HEADER_SECONDS
    return holds


def batch_holds(challenges: list[Challenge], folder: Path, count: int) -> bool:
    """The challenges take turns, and half of the answers are right."""
    rng, right = random.Random(0), {}
    for number in range(count):
        challenge, name = challenges[number % len(challenges)], f"learner{number:03}"
        right[name] = number // len(challenges) % 2 == 0
        text = challenge.solution().text if right[name] else rng.choice(wrong_answers(challenge)).text
        (home := folder / "class" / challenge.id / name).mkdir(parents=True)
        (home / challenge.file).write_text(edited(text), encoding="utf-8")
    began = time.perf_counter()
    done = subprocess.run(
        [*GRADE, "batch", "class", "--out", "out", "--json"], cwd=folder, capture_output=True
    )
    spent, passed = time.perf_counter() - began, {r["name"]: r["passed"] for r in json.loads(done.stdout)}
    print(f"{count} submissions in the sandbox: {spent:.0f} s; verdicts as expected: {passed == right}")
    return passed == right and spent <= BATCH_SECONDS * count / 100


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100)
    args = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    prepare()
    challenges = [challenge for challenge in all_challenges() if challenge.dialect == CPP]
    with tempfile.TemporaryDirectory() as scratch:
        results = edits_hold(challenges, Path(scratch)), batch_holds(challenges, Path(scratch), args.count)
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
