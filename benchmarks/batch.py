"""Grades a cohort of distinct submissions with `grade batch`, and checks speed, memory and verdicts.

Linux only. It fails below 10 submissions a second, if memory grows, or if a verdict differs from that
of `grade challenge09 PATH`.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

import psutil

ROOT = Path(__file__).resolve().parents[1]
SOLUTION = ROOT / "solutions" / "challenge09_matmul_add_relu"
SKELETON = ROOT / "challenges" / SOLUTION.name / "matmul_add_relu.py"
GRADE = [sys.executable, "-m", "grader"]
SEED = ["--seed", "1"]
LEAST_RATE, MOST_GROWTH = 10, 1.15


def write_cohort(folder: Path, count: int) -> None:
    """Half are right. All differ in their programs, not only in their text: names and tiles vary."""
    rng = random.Random(0)
    solution = (SOLUTION / SKELETON.name).read_text(encoding="utf-8")
    answers = tomllib.loads((SOLUTION / "wrong_answers.toml").read_text(encoding="utf-8"))["wrong"]
    faults = [(solution, answer["replace"]) for answer in answers]
    faults += [(SKELETON.read_text(encoding="utf-8"), []), (solution, [("tla.mmad(", "tla.mmad((")])]
    for number in range(count):
        text, edits = rng.choice(faults) if rng.random() < 0.5 else (solution, [])
        for old, new in edits:
            text = text.replace(old, new)
        text = text.replace("CHUNK_M = 64", f"CHUNK_M = {rng.choice((16, 32, 64))}")
        text = text.replace("ub_x_ptr", f"ub_x{number}_ptr").replace("mutex_l1", f"mutex_l1_{number}")
        (folder / f"learner{number:04}").mkdir(parents=True)
        (folder / f"learner{number:04}" / SKELETON.name).write_text(text, encoding="utf-8")


def memory_of(process: psutil.Process) -> float:
    """Returns the resident MB of the command and all that it has started."""
    try:
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True))) / 1e6
    except psutil.NoSuchProcess:
        return 0


def alone(path: Path) -> dict:
    command = [*GRADE, "challenge09", str(path), "--json", *SEED]
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    return json.loads(subprocess.run(command, cwd=path, env=environment, capture_output=True).stdout)


def outcome(verdict: dict) -> list:
    """Leaves out the blame, since only a kernel that is graded alone has its TODOs swapped."""
    faults = [(each["code"], each["message"], each["case"]) for each in verdict["diagnostics"]]
    return [*(verdict[key] for key in ("passed", "status", "seed", "cycles", "cases")), faults]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--compare", type=int, help="how many to grade one at a time too (default: all)")
    args = parser.parse_args()
    psutil.Process().cpu_affinity(psutil.Process().cpu_affinity()[:2])
    with tempfile.TemporaryDirectory() as scratch:
        cohort, out = Path(scratch, "cohort"), Path(scratch, "results")
        write_cohort(cohort, args.count)
        began, samples = time.perf_counter(), []
        command = [*GRADE, "batch", str(cohort), "--out", str(out), *SEED]
        batch = psutil.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
        while batch.poll() is None:
            samples.append(memory_of(batch))
            time.sleep(0.25)
        seconds, cpu = time.perf_counter() - began, sum(os.times()[2:4])
        results = json.loads((out / "results.json").read_text(encoding="utf-8"))["results"]
        assert len(results) == args.count
        rate, passed = args.count / seconds, sum(result["passed"] for result in results)
        quarter = len(samples) // 4
        early, late = median(samples[quarter : 2 * quarter]), median(samples[-quarter:])
        print(f"{args.count} submissions, {passed} right: {seconds:.1f} s, {rate:.1f} a second")
        print(f"CPU: {1000 * cpu / args.count:.0f} ms a submission")
        print(f"Memory: {early:.0f} MB in quarter 2, {late:.0f} in quarter 4, {max(samples):.0f} at most")

        sample = results[: args.compare]
        with ThreadPoolExecutor(2) as threads:
            verdicts = threads.map(alone, (cohort / result["id"] for result in sample))
            differing = [r["id"] for r, v in zip(sample, verdicts, strict=True) if outcome(v) != outcome(r)]
        print(f"Of {len(sample)} graded one at a time, {len(differing)} differ", *differing)
    return int(rate < LEAST_RATE or late > MOST_GROWTH * early or bool(differing))


if __name__ == "__main__":
    sys.exit(main())
