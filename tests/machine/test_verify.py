"""A forged program is refused before the machine sees it."""

import pytest

from simulator.compiler.ir.ops import OPS
from simulator.compiler.ir.verify import verify
from simulator.compiler.staging.builder import Builder
from simulator.errors import KernelError


@pytest.mark.parametrize("name", [name for name, spec in OPS.items() if "space" in spec.attrs])
@pytest.mark.parametrize("space", ["l1", "gm", "nowhere"])
def test_a_vector_core_places_buffers_only_in_its_own_memory(name, space):
    def program(space):
        spec, builder = OPS[name], Builder("forged", "asc", "atlas_a2")
        attrs = {key: legal[0] if isinstance(legal, tuple) else legal() for key, legal in spec.attrs.items()}
        with builder.block("vector") as body:
            args = [builder.constant(32, "i32") for _ in spec.args.split()]
            builder.emit(name, args, spec.results.split(), **attrs | {"space": space})
        builder.emit("on_core", [], [], [body], core="vector")
        return builder.finish()

    verify(program("ub"))
    with pytest.raises(KernelError, match="another core's memory"):
        verify(program(space))
