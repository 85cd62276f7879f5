"""Tile shapes and options. Each holds from its call to the end of the enclosing loop, kernel or `options`."""

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

from simulator.compiler.staging.errors import here, suggestion
from simulator.diagnostics import Location
from simulator.frontends.pypto.state import refuse

# What each group takes by keyword, in 0.2.0 or in a later release.
_GROUPS = {
    "pass": "pg_skip_partition pg_upper_bound vec_nbuffer_setting cube_l1_reuse_setting cube_nbuffer_setting"
    " sg_set_scope"
    " auto_mix_partition enable_slice ooo_sched_mode sg_set_ooo_scope sg_set_tunevf_mode",
    "host": "compile_stage compile_monitor_enable compile_timeout compile_timeout_stage"
    " compile_monitor_print_interval",
    "codegen": "support_dynamic_aligned enable_pmu_trace soc_version vf_options",
    "debug": "compile_debug_mode runtime_debug_mode dump_pass_graph",
    "verify": "enable_pass_verify pass_verify_save_tensor pass_verify_save_tensor_dir pass_verify_pass_filter"
    " pass_verify_error_tol",
    "operation": "combine_axis force_combine_axis",
}
_OPTIONS = [f"{group}_options" for group in (*_GROUPS, "runtime")]


class Tiles(NamedTuple):
    sizes: tuple[Any, ...]
    location: Location = ()


_DEFAULTS: dict[str, Any] = {
    "vec": Tiles(()),
    "cube": Tiles(([0, 0], [0, 0, 0], [0, 0], False)),
    **{name: {} for name in _OPTIONS},
    "pass_options": {"sg_set_scope": -1},
}
_scopes = [dict(_DEFAULTS)]


def setting(name: str) -> Any:
    return _scopes[-1][name]


def fusion_scope() -> int:
    scope = setting("pass_options")["sg_set_scope"]
    return int(scope[0] if isinstance(scope, Sequence) else scope)


@contextmanager
def scoped(**changes: Any) -> Iterator[None]:
    depth = len(_scopes)
    _scopes.append(_scopes[-1] | changes)
    try:
        yield
    finally:
        del _scopes[depth:]


def default_tiles(rank: int) -> AbstractContextManager[None]:
    """Sets a default tile for an op's inner steps, whose shapes the kernel's tile does not fit."""
    return scoped(vec=Tiles((*(1,) * rank, 32, 128)[-rank:]))


def open_scope() -> None:
    """Opens a scope in a generator. If that is never resumed, the enclosing `scoped` closes the scope."""
    _scopes.append(dict(_scopes[-1]))


def close_scope() -> None:
    _scopes.pop()


def _sizes(call: str, sizes: Any) -> list[int]:
    if not isinstance(sizes, Sequence) or not all(hasattr(size, "__index__") for size in sizes):
        raise refuse(f"{call}-tile-form", got=repr(sizes)[:80])
    return [int(size) for size in sizes]


def set_vec_tile_shapes(*shapes: int) -> None:
    """Says how much of each axis the vector ops that follow take at a time."""
    _scopes[-1]["vec"] = Tiles(tuple(_sizes("vec", shapes)), here())


def get_vec_tile_shapes() -> list[int]:
    """Returns the vector tile shape in force."""
    return list(setting("vec").sizes)


def set_cube_tile_shapes(m: list[int], k: list[int], n: list[int], enable_split_k: bool = False) -> None:
    """Says how much of M, K and N the products that follow take at a time: each `[in L0, in L1]`."""
    m, k, n = (_sizes("cube", sizes) for sizes in (m, k, n))
    if (len(m), len(n)) != (2, 2) or len(k) not in (2, 3):
        raise refuse("cube-tile-form", got=repr((m, k, n))[:80])
    _scopes[-1]["cube"] = Tiles((m, [*k, k[1]][:3], n, bool(enable_split_k)), here())


def get_cube_tile_shapes() -> tuple[Any, ...]:
    """Returns the cube tile shapes in force."""
    *sizes, split = setting("cube").sizes
    return (*map(list, sizes), split)


def set_options(**groups: Any) -> None:
    """Sets groups of options, each given as a dict, such as `pass_options={...}`."""
    shapes: dict[str, Callable[..., None]] = {
        "vec_tile_shapes": set_vec_tile_shapes,
        "cube_tile_shapes": set_cube_tile_shapes,
    }
    _require_known("set_options", groups, [*_OPTIONS, *shapes, "conv_tile_shapes", "matrix_size"])
    for name, values in groups.items():
        if values and name in shapes:
            shapes[name](*values)
        elif values and name in _OPTIONS:
            _scopes[-1][name] = setting(name) | {key: v for key, v in values.items() if v is not None}


def _require_known(call: str, given: dict[str, Any], known: list[str]) -> None:
    for name in given:
        if name not in known:
            raise refuse("unknown-option", call=call, name=name, help=suggestion(name, known))


def accessors(group: str) -> tuple[Callable[..., None], Callable[[], dict[str, Any]]]:
    def setter(**values: Any) -> None:
        """Sets options by keyword. Of all of them, only `sg_set_scope` changes the simulator's schedule."""
        _require_known(f"set_{group}_options", values, _GROUPS[group].split())
        set_options(**{f"{group}_options": values})

    def getter() -> dict[str, Any]:
        """Returns the options of this group that have been set."""
        return dict(setting(f"{group}_options"))

    return setter, getter


class options:
    """A `with` block or a decorator."""

    def __init__(self, name: str = "", **groups: Any) -> None:
        self.groups = groups

    def __enter__(self) -> None:
        open_scope()
        set_options(**self.groups)

    def __exit__(self, *_: object) -> None:
        close_scope()

    def __call__(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*args: Any, **keywords: Any) -> Any:
            with self:
                return function(*args, **keywords)

        vars(wrapper)["pypto_options"] = self.groups  # for a `jit` around it, which reads only the source
        return wrapper


def reset_options() -> None:
    """Forgets all options and tile shapes."""
    _scopes[-1].update(_DEFAULTS)


def set_matrix_size(size: list[int]) -> None:
    """Matters only to operands in the NZ format."""


def set_semantic_label(label: str) -> None:
    """Names ops in the vendor's own pictures."""


set_pass_options, get_pass_options = accessors("pass")
set_host_options, get_host_options = accessors("host")
set_codegen_options, get_codegen_options = accessors("codegen")
set_debug_options, get_debug_options = accessors("debug")
set_verify_options, get_verify_options = accessors("verify")

__all__ = [
    "get_cube_tile_shapes",
    "get_vec_tile_shapes",
    "options",
    "reset_options",
    "set_cube_tile_shapes",
    "set_matrix_size",
    "set_options",
    "set_semantic_label",
    "set_vec_tile_shapes",
]
__all__ += [f"{verb}_{group}_options" for verb in ("set", "get") for group in _GROUPS if group != "operation"]
