"""Builds a program from sources and operator projects, with the headers that a toolkit would generate."""

import re
from collections.abc import Sequence
from pathlib import Path

from simulator.frontends.ascendc.cpp import build
from simulator.frontends.ascendc.cpp.kernel_text import write_text
from simulator.frontends.ascendc.cpp.launchers import launch_headers, with_launchers
from simulator.frontends.ascendc.cpp.toolchain import cache_path, cached, kept_source

__all__ = ["build_program"]


def build_program(sources: Sequence[Path], settings: build.Settings) -> Path:
    """A folder is an operator project. Returns the executable, which lies in the cache."""
    files, objects, headers = [path for path in sources if not path.is_dir()], list[Path](), dict[str, str]()
    for folder in filter(Path.is_dir, sources):
        from simulator.frontends.ascendc.cpp.operators.project import build_folder

        library = build_folder(folder, settings)
        objects, headers = objects + library.objects, headers | library.headers
    wanted = {
        name.decode() for path in files for name in re.findall(rb"aclrtlaunch_\w+\.h", path.read_bytes())
    }
    for position, path in enumerate(files if wanted else []):
        if wanted & (own := launch_headers(path)).keys():
            files[position], headers = kept_source(with_launchers(path)), headers | own
    if headers:
        folder = cache_path(".include", *headers, *headers.values())
        folder.mkdir(exist_ok=True)
        for name, text in headers.items():
            cached(folder / name, lambda target, text=text: write_text(target, text))  # type: ignore[misc]
        settings = settings._replace(include_folders=[*settings.include_folders, folder])
    return build.build(files, settings, list(dict.fromkeys(objects)))
