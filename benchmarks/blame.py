"""Measures how often a verdict leads to the TODO that holds the mistake, over the course's failing mutants.

    python benchmarks/blame.py [CHALLENGE ...] [--every N] [--no-swaps] [--misses]

It fails if fewer than 85% are found, or if 2% or more get a correct TODO marked wrong. It needs `fork`.
"""

import argparse
import multiprocessing
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

from grader.course.challenge import all_challenges, find_challenge
from grader.course.todos import find_todos
from grader.judging.grading import Options, grade
from grader.judging.mutation.mutant import Mutant
from grader.judging.mutation.survey import MUTATORS
from grader.runners.stagers import TrustingStager

LEAST_FOUND, MOST_MISLED = 0.85, 0.02


found_once = cache(find_challenge)


def marks(name: str, swaps: bool, mutant: Mutant) -> Counter[str]:
    challenge = found_once(name)
    submission = challenge.skeleton()._replace(text=mutant.text)
    verdict = grade(challenge, submission, 0, Options(stager=TrustingStager, swaps=swaps))
    if verdict.passed:
        return Counter()
    wrong = {todo.number for todo in verdict.todos if todo.state == "wrong"}
    line = verdict.to_json()["diagnostics"][0]["line"]
    found = mutant.todo in wrong or line in find_todos(mutant.text)[mutant.todo].lines
    return Counter(failing=1, found=int(found), misled=int(bool(wrong - {mutant.todo})))


def row(name: str, counts: Counter[str]) -> str:
    total = max(1, counts["failing"])
    shares = f"{counts['found'] / total:6.1%} found, {counts['misled'] / total:5.1%} misled"
    return f"{name:12} {counts['failing']:5} failing, {shares}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("challenges", nargs="*")
    parser.add_argument("--every", type=int, default=1, help="take only each Nth mutant")
    parser.add_argument("--no-swaps", action="store_true", help="judge as `grade batch` does")
    parser.add_argument(
        "--misses", action="store_true", help="list the mutants that are not found, or mislead"
    )
    args = parser.parse_args()
    total = Counter[str]()
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("fork")) as pool:
        for challenge in list(map(find_challenge, args.challenges)) or all_challenges():
            mutants = MUTATORS[challenge.dialect](challenge)[:: args.every]
            results = list(pool.map(partial(marks, challenge.id, not args.no_swaps), mutants))
            counts = sum(results, Counter[str]())
            print(row(challenge.id, counts), flush=True)
            for mutant, result in zip(mutants, results, strict=True):
                if args.misses and (result["misled"] or result["failing"] > result["found"]):
                    print(f"    TODO {mutant.todo}{', misled' * result['misled']}: {mutant.after}")
            total += counts
    print(row("all", total))
    failing = total["failing"]
    return int(total["found"] < LEAST_FOUND * failing or total["misled"] >= MOST_MISLED * failing)


if __name__ == "__main__":
    sys.exit(main())
