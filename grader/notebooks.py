"""`python -m grader.notebooks [CHALLENGE ...]` writes the bundled notebooks again."""

import sys

from grader.course.challenge import Challenge, course_folders, find_challenge
from grader.files.paths import CONTENT
from grader.learning.notebooks import build, bundled_path, is_bundled
from grader.messages import languages


def main(names: list[str]) -> None:
    named: list[Challenge | None] = [None if name == "tour" else find_challenge(name) for name in names]
    for challenge in named or [None, *map(Challenge, course_folders(CONTENT))]:
        for language in (each for each in languages() if is_bundled(challenge, each)):
            path, data = bundled_path(challenge, language), build(challenge, language).encode()
            if not path.is_file() or path.read_bytes() != data:
                path.parent.mkdir(exist_ok=True)
                path.write_bytes(data)
                print(path.relative_to(CONTENT))


if __name__ == "__main__":
    main(sys.argv[1:])
