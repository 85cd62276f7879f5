"""The steps that our CMake functions run. See `toolkit/cmake/operators.cmake` and `ascendc.cmake`."""

import argparse
import base64
import io
import shlex
import sys
from pathlib import Path

from simulator.errors import KernelError, fault
from simulator.frontends.ascendc.cpp.bisheng import write_library
from simulator.frontends.ascendc.cpp.build import Settings
from simulator.frontends.ascendc.cpp.channel import tell_session
from simulator.frontends.ascendc.cpp.kernel_text import write_text
from simulator.frontends.ascendc.cpp.launchers import launch_headers, with_launchers

_INSTALLER = """\
#!/bin/bash
set -e
root=${{ASCEND_CUSTOM_OPP_PATH:-$ASCEND_OPP_PATH}}
root=${{root%%:*}}
root=${{root%/vendors/*}}
for word; do [[ $word != --install-path=* ]] || root=${{word#*=}}; done
folder=${{root:?Give --install-path, or run this through grade run.}}/vendors/{name}
mkdir -p "$folder/bin" "$folder/op_api/include" "$folder/op_api/lib"
printf 'export ASCEND_CUSTOM_OPP_PATH=%q:$ASCEND_CUSTOM_OPP_PATH\\n' "$folder" > "$folder/bin/set_env.bash"
{files}
echo "Installed in $folder"
"""


def _settings(architecture: str, words: list[str]) -> Settings:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for option in ("-I", "-D"):
        parser.add_argument(option, action="append", default=[])
    options = parser.parse_known_args(words)[0]
    return Settings(architecture, options.I, options.D)


def _package(recipe: Path) -> None:
    """Each line of the recipe is a key and a value."""
    from simulator.frontends.ascendc.cpp.operators.project import build_operators, sources_under

    pairs = [line.partition(" ")[::2] for line in recipe.read_text(encoding="utf-8").splitlines()]

    def listed(wanted: str) -> list[str]:
        return [each for key, values in pairs if key == wanted for each in values.split(";") if each]

    def settings(side: str) -> Settings:
        words = [word for each in listed(f"{side}-options") for word in shlex.split(each)]
        words += [f"-I{each}" for each in listed(f"{side}-folders")]
        words += [f"-D{each}" for each in listed(f"{side}-definitions")]
        return _settings(listed("architecture")[0], words)

    kernels = [
        each
        for path in map(Path, listed("kernels"))
        for each in (sources_under(path) if path.is_dir() else [path])
    ]
    host = list(dict.fromkeys(map(Path, listed("host"))))
    library = build_operators(host, kernels, settings("host"), settings("kernel"))
    write_library(archive := io.BytesIO(), library.objects)
    files = {f"include/{name}": text.encode() for name, text in library.headers.items()}
    files["lib/libcust_opapi.so"] = archive.getvalue()
    unpacking = []
    for name, data in files.items():
        (path := recipe.parent / "op_api" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        unpacking.append(f"base64 -d > \"$folder/op_api/{name}\" <<'-'\n{base64.encodebytes(data).decode()}-")
    for installer in map(Path, listed("installer")):
        write_text(
            installer, _INSTALLER.format(name=shlex.quote(listed("name")[0]), files="\n".join(unpacking))
        )
        installer.chmod(0o755)


def _launchers(source: Path, wrapper: Path, folders: list[Path]) -> None:
    write_text(wrapper, with_launchers(source))
    for folder in folders:
        for name, text in launch_headers(source).items():
            write_text(folder / name, text)


def run(step: str, words: list[str]) -> None:
    paths = list(map(Path, words))
    if step == "package":
        _package(paths[0])
    elif step == "launchers":
        _launchers(paths[0], paths[1], paths[2:])
    else:
        raise fault("unsupported.operator-tool", text=step)


if __name__ == "__main__":
    try:
        run(sys.argv[1], sys.argv[2:])
    except KernelError as error:
        tell_session(error.diagnostic)
        sys.exit(1)
