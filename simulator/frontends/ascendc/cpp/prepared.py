"""Our own part of every program, and the C++ library. They are built once, in a folder of their own.

That folder holds nothing of any learner's, so a build in the sandbox may read it.
"""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path

from simulator.errors import KernelError
from simulator.frontends.ascendc.cpp.compile_errors import diagnostic_of
from simulator.frontends.ascendc.cpp.compiling import ARCHITECTURES, LANGUAGE, Precompiled, checked, own_code
from simulator.frontends.ascendc.cpp.precompiling import COMMON, headers_for, precompiled
from simulator.frontends.ascendc.cpp.toolchain import (
    INCLUDE,
    cache_path,
    cached,
    compiler,
    is_zig,
    run_tool,
    shared_cache,
)
from simulator.messages import catalogue, current_language

_HOME = INCLUDE.parent
_OBJECTS, _OUTPUT = "<objects>", "<output>"
_COMMAND = "link.json"


def folder() -> Path:
    return shared_cache() / "prepared"


def prepare(with_operators: bool, architecture: str = ARCHITECTURES[0]) -> None:
    """Builds what is missing, so that a later build needs to write nothing here."""
    link_command(runtime(), Path())
    parts = [path.stem for path in _HOME.glob("operators/*.cpp") if with_operators]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(
            chain(
                pool.map(
                    partial(_precompiled, architecture=architecture),
                    COMMON if with_operators else COMMON[:1],
                ),
                pool.map(operator_part, parts),
            )
        )


def precompiled_for(source: Path, architecture: str = ARCHITECTURES[0]) -> Precompiled | None:
    headers = headers_for(source)
    return _precompiled(headers, architecture) if headers else None


def _precompiled(headers: Sequence[str], architecture: str = ARCHITECTURES[0]) -> Precompiled:
    path = cache_path(".pch", _headers(), own_code(), str(_HOME), architecture, *headers, folder=folder())
    return precompiled(headers, architecture, path)


def runtime() -> list[Path]:
    sources = sorted(_HOME.glob("runtime/*.cpp"))
    if not all(_path_of(source).exists() for source in sources):
        print(catalogue(current_language()).term("cpp-first-build"), file=sys.stderr, flush=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(_compiled, sources))


def operator_part(name: str) -> Path:
    """Returns the object of one of the sources in `operators/`."""
    return _compiled(_HOME / "operators" / f"{name}.cpp")


def _compiled(source: Path) -> Path:
    python = json.dumps(sys.executable, ensure_ascii=False)
    options = [*LANGUAGE, "-O2", "-g0", "-funwind-tables", f"-I{INCLUDE}", f"-DDOJO_PYTHON={python}"]
    return cached(_path_of(source), lambda to: checked([*compiler(), *options, "-c", source, "-o", to]))


def link_command(objects: Sequence[Path], output: Path) -> list[object]:
    """Zig's own command would write to the cache that holds its C++ library, so we call its linker."""
    if not is_zig():
        return [*compiler(), *objects, "-o", output]
    note = cache_path(".libraries", folder=folder())
    if not note.exists():
        _copy_libraries(note)
    replaced: dict[str, Sequence[object]] = {_OBJECTS: objects, _OUTPUT: [output]}
    replaced |= {library.name: [library] for library in note.glob("*.a")}
    words = json.loads((note / _COMMAND).read_bytes())
    return [compiler()[0], *(each for word in words for each in replaced.get(word, [word])), "--threads=1"]


def _copy_libraries(target: Path) -> None:
    """Lets Zig link an empty program, and keeps the command that it used with the libraries that it built."""
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        (made := Path(scratch, "made")).mkdir()
        source, empty, output = (Path(scratch, name) for name in ("empty.cpp", "empty.o", "empty"))
        source.write_text("int main() {}\n", encoding="ascii")
        checked([*compiler(), *LANGUAGE, "-c", source, "-o", empty])
        done = run_tool([*compiler(), empty, "-o", output], ZIG_VERBOSE_LINK="1")
        printed = os.fsdecode(done.stderr)
        if done.returncode:
            raise KernelError(diagnostic_of(printed, done.returncode))
        line = printed[printed.rindex("ld.lld ") :].strip()
        words = _words(line.replace(str(empty), _OBJECTS).replace(str(output), _OUTPUT))
        for position, word in enumerate(words):
            if word.endswith(".a"):
                words[position] = Path(shutil.copy(word, made)).name
        (made / _COMMAND).write_text(json.dumps(words), encoding="ascii")
        with suppress(OSError):  # Another build was quicker.
            made.rename(target)


def _words(command: str) -> list[str]:
    """Zig quotes nothing, and the path of a library may have spaces."""
    return re.findall(r"(?<!\S)/(?:(?! [-/<]).)*\.a(?!\S)|\S+", command)


def _path_of(source: Path) -> Path:
    return cache_path(".o", _headers(), source.read_bytes(), sys.executable, str(_HOME), folder=folder())


@cache
def _headers() -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(_HOME.rglob("*.h")))).digest()
