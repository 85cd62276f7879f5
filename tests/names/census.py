"""Lists the public modules and names of the vendor's installed wheels.

`python -I tests/names/census.py FOLDER` writes the tables of `simulator/frontends/vendor_names` into FOLDER.
"""

import inspect
import re
import sys
import textwrap
from collections import defaultdict
from contextlib import suppress
from importlib import import_module, metadata
from pathlib import Path
from types import ModuleType

WHEELS = {"catlass": "ascend-catlass-dsl", "asc": "pyasc", "pypto": "pypto"}
# Members are listed for the classes that these modules offer, and for those of the host's objects.
CLASS_SOURCES = {
    "catlass": ["catlass.tla", "catlass.params", "catlass.core_api"],
    "asc": ["asc", "asc.language.core.struct", "asc.language.core.ir_value", "asc.runtime.config"],
    "pypto": ["pypto"],
}
OTHER_CLASSES = {  # by the name of our class
    "catlass": {"HostTensor": "catlass.tla.runtime._Tensor"},
    "asc": {"JITFunction": "asc.runtime.jit.JITFunction"},
    "pypto": {"JitKernel": "pypto.frontend.parser.entry.JitCallableWrapper"},
}


def modules_of(package):
    files = [path for path in metadata.files(WHEELS[package]) if path.suffix in (".py", ".so")]
    paths = [(*path.parts[:-1], path.name.partition(".")[0]) for path in files]
    names = {".".join(parts).removesuffix(".__init__") for parts in paths}
    # `pypto/lib` holds shared libraries and command-line scripts.
    return sorted(name for name in names if "._" not in name and not name.startswith("pypto.lib."))


def is_class(thing):
    return issubclass(type(thing), type)  # `isinstance` makes a class of `asc.lib.host` load the toolkit.


def origin_of(thing):
    if is_class(thing):
        return type.__getattribute__(thing, "__module__")
    return thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", None)


def names_of(module, package, candidates):
    """What a module only imports from Python or from another library is left out."""
    found = {}
    for name in sorted(candidates):  # Not `dir`, which misses what a module's `__getattr__` offers.
        if name[0] != "_" and name != "TYPE_CHECKING" and hasattr(module, name):
            origin = origin_of(thing := getattr(module, name))
            is_own = not isinstance(origin, str) or origin.partition(".")[0] == package
            if is_own or name in getattr(module, "__all__", ()):
                found[name] = thing
    return found


def members_of(kind, package):
    names = set()
    for base in kind.__mro__:
        if base.__module__.partition(".")[0] == package:
            names |= {*vars(base), *inspect.get_annotations(base)}
            with suppress(OSError, TypeError):  # A compiled class has no source.
                names |= {*re.findall(r"\bself\.(\w+)(?:: [^=\n]+)? = ", inspect.getsource(base))}
    return {name for name in names if name[0] != "_"}


def section(title, rows):
    lines = [f"\n[{title}]"]
    for key, names in sorted(rows.items()):
        text = textwrap.fill(" ".join(sorted(names)), 110)
        lines.append(f'"{key}" = "{text}"' if len(key + text) < 103 else f'"{key}" = """\n{text}"""')
    return "\n".join(lines)


def table_of(package):
    modules = {name: import_module(name) for name in modules_of(package)}
    candidates = {name for each in modules.values() for name in (*dir(each), *getattr(each, "__all__", ()))}
    offered = {name: names_of(module, package, candidates) for name, module in modules.items()}

    def home(name, thing):
        holders = [module for module, names in offered.items() if name in names and names[name] is thing]
        return origin_of(thing) if origin_of(thing) in holders else max(holders, key=len)

    sections, aliases = [], {}
    for module, names in offered.items():
        rows = defaultdict(list)
        for name, thing in names.items():
            if type(thing) is not ModuleType or thing.__name__ not in modules:
                rows[home(name, thing)].append(name)
            elif thing.__name__ != f"{module}.{name}":
                aliases[f"{module}.{name}"] = [thing.__name__]
        sections.append(section(f'modules."{module}"', rows))
    starred = {  # Some lists have names that their module lacks.
        module: {name for name in each.__all__ if name in offered[module]}
        for module, each in modules.items()
        if hasattr(each, "__all__")
    }
    things = [thing for module in CLASS_SOURCES[package] for thing in offered[module].values()]
    classes = {thing.__name__: thing for thing in things if is_class(thing)}
    for name, path in OTHER_CLASSES[package].items():
        module, _, attribute = path.rpartition(".")
        classes[name] = getattr(modules[module], attribute)
    members = {name: found for name, kind in classes.items() if (found := members_of(kind, package))}
    wheel = f"{WHEELS[package]} {metadata.version(WHEELS[package])}"
    heading = f"# The public names of {wheel}, written by tests/names/census.py."
    others = [section("aliases", aliases), section("starred", starred), section("members", members)]
    return "\n".join([heading, *sections, *others, ""])


if __name__ == "__main__":
    for package in WHEELS:
        Path(sys.argv[1], f"{package}.toml").write_text(table_of(package), encoding="utf-8")
