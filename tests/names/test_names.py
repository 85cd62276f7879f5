"""Each public name of the vendor's packages works or is `unsupported`, and a misspelt one is neither."""

import itertools
import linecache
import os
import subprocess
import sys
import tomllib
import typing
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from simulator.compiler.ir.arguments import dense_tensor
from simulator.errors import KernelError
from simulator.frontends import stage, vendor_names
from simulator.frontends.host import names
from simulator.frontends.host.causes import cause_of
from simulator.frontends.host.observer import Observer, observing
from simulator.frontends.missing import MissingName
from tests.pypto.harness import pypto, run

FOLDER = Path(vendor_names.__file__).parent
TABLES = {name: tomllib.loads((FOLDER / f"{name}.toml").read_text("utf-8")) for name in vendor_names.PACKAGES}
KERNELS = {
    "catlass": ("tla", "@catlass.tla.kernel\ndef k(x: catlass.tla.Tensor):"),
    "asc": ("asc", "@asc.jit\ndef k(x: asc.GlobalAddress):"),
    "pypto": ("pypto", "@pypto.frontend.jit\ndef k(x: pypto.Tensor()):"),
}
_numbers = itertools.count()


@pytest.fixture(autouse=True)
def _fresh_modules(monkeypatch):
    """Each test makes the first import of a module, and the first lookup of a name."""
    names.install()

    def take_out():
        loaded = [name for name in sys.modules if name.partition(".")[0] in TABLES]
        return {name: sys.modules.pop(name) for name in loaded}

    before = take_out()
    yield
    take_out()
    sys.modules.update(before)


def public_names(package):
    for module, homes in TABLES[package]["modules"].items():
        yield from ((module, name) for text in homes.values() for name in text.split())


def in_kernel(package, statement, **known):
    """Returns the diagnostic that a kernel of one statement gets, or None."""
    dialect, head = KERNELS[package]
    text, file = f"{head}\n    {statement}\n", f"named_{next(_numbers)}.py"
    linecache.cache[file] = (len(text), None, text.splitlines(True), file)
    scope = {package: import_module(package), **known}
    exec(compile(text, file, "exec"), scope)
    try:
        stage(dialect, scope["k"], [dense_tensor("f32", "RowMajor", (8, 8))])
    except KernelError as error:
        return error.diagnostic
    return None


def on_host(script):
    """Returns the diagnostic that `grade run` gives for a script that raises, or None."""
    with pytest.raises(Exception) as raised:  # noqa: B017
        exec(script, {name: import_module(name) for name in TABLES})
    return raised.value.diagnostic if isinstance(raised.value, KernelError) else cause_of(raised.value)


@pytest.mark.needs("ascend-catlass-dsl", "pyasc", "pypto", "torch")
def test_the_tables_list_what_the_installed_wheels_have(tmp_path):
    command = [sys.executable, "-I", Path(__file__).with_name("census.py"), tmp_path]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)}, check=True)
    for package, table in TABLES.items():
        assert tomllib.loads((tmp_path / f"{package}.toml").read_text("utf-8")) == table


@pytest.mark.parametrize("package", TABLES)
def test_every_name_can_be_imported_and_a_lacking_one_is_refused_by_name(package):
    for module in TABLES[package]["modules"]:
        exec(f"import {module}\nfrom {module} import *", {})
    for module, name in public_names(package):
        exec(f"from {module} import {name} as found", scope := {})
        if isinstance(scope["found"], MissingName):
            with pytest.raises(KernelError, match=rf"unsupported.*\.{name}\b"):
                scope["found"]()


@pytest.mark.parametrize("package", TABLES)
def test_every_name_can_be_reached_by_attribute(package):
    root = import_module(package)
    hidden = {f"{module}.{name}" for module, name in public_names(package)}  # `pypto.tensor` is a class.
    for module, name in public_names(package):
        if module not in hidden:
            assert eval(f"{module}.{name}", {package: root}) is getattr(import_module(module), name)
    for alias, module in TABLES[package]["aliases"].items():
        owner, _, name = alias.rpartition(".")
        assert {*dir(getattr(import_module(owner), name))} >= {*dir(import_module(module))}


@pytest.mark.parametrize("package", TABLES)
@pytest.mark.parametrize("step", [20, pytest.param(1, marks=pytest.mark.slow)])
def test_every_lacking_name_is_unsupported_inside_a_kernel(package, step):
    things = {name: getattr(import_module(name[0]), name[1]) for name in public_names(package)}
    lacking = [name for name, thing in things.items() if isinstance(thing, MissingName)]
    assert len(lacking) > 100
    for module, name in lacking[::step]:
        found = in_kernel(package, f"owner.{name}(x)", owner=import_module(module))
        assert found.code == "unsupported" and name in found.fields["feature"], (module, name)


@pytest.mark.parametrize("package", TABLES)
def test_every_member_of_a_class_is_there_or_unsupported(package):
    things = (getattr(import_module(module), name) for module, name in public_names(package))
    classes = {thing for thing in things if isinstance(thing, type) and not issubclass(thing, Exception)}
    for kind in classes:
        for member in TABLES[package]["members"].get(kind.__name__, "").split():
            try:
                getattr(kind, member)
            except AttributeError as error:
                assert getattr(cause_of(error), "code", None) == "unsupported", (kind, member)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("pypto.op.relu", "pypto.relu"),
        ("pypto.op.math.add", "pypto.add"),
        ("pypto.operation.view", "pypto.view"),
        ("pypto.enum.DT_FP32", "pypto.DT_FP32"),
        ("asc.language.basic.vec_unary.exp", "asc.exp"),
        ("asc.language.adv.math.tanh", "asc.adv.tanh"),
        ("asc.runtime.jit.jit", "asc.jit"),
        ("asc.language.core.dtype.float16", "asc.float16"),
        ("catlass.core.mmad", "catlass.tla.mmad"),
        ("catlass.base_dsl.Float32", "catlass.tla.Float32"),
    ],
)
def test_a_name_works_under_each_of_its_paths(first, second):
    scope = {name: import_module(name) for name in TABLES}
    assert not isinstance(eval(second, scope), MissingName)
    assert eval(first, scope) is eval(second, scope)


def test_the_same_name_in_another_module_may_be_another_function():
    assert import_module("asc.language.adv.math").exp is not import_module("asc").exp


def test_a_module_does_not_hide_the_class_or_function_of_its_name():
    exec("import pypto.tensor, pypto.op.matmul\nfrom pypto.tensor import Tensor", scope := {})
    assert scope["pypto"].tensor is scope["Tensor"] is pypto.Tensor
    assert scope["pypto"].op.matmul is pypto.matmul


def test_a_star_import_leaves_the_scripts_own_modules_alone():
    exec("import math, types\nfrom asc.adv import *\nfrom catlass.tla import *", scope := {})
    assert scope["math"].__name__ == "math"


def test_a_kernel_computes_through_the_operator_module():
    x, out = np.linspace(-1, 1, 128, dtype=np.float32).reshape(2, 64), np.zeros((2, 64), np.float32)
    run("V(2, 64); out[:] = pypto.op.math.neg(pypto.op.relu(x))", x=x, out=out)
    np.testing.assert_array_equal(out, -np.maximum(x, 0))


def test_a_parameter_may_be_annotated_with_a_tensor_annotation():
    rows = import_module("pypto.tensor").TensorAnnotation((2, 64), pypto.DT_FP32, "rows")

    @pypto.frontend.jit
    def double(x: rows, out: rows):
        pypto.set_vec_tile_shapes(2, 64)
        out.move(x + x)

    double(np.ones((2, 64), np.float32), out := np.zeros((2, 64), np.float32))
    assert (out == 2).all()
    with pytest.raises(KernelError, match=r"annotated as \[2, 64\]"):
        double(out[:1], out[1:])


def test_a_transposed_batch_product():
    random = np.random.default_rng(0)
    a, b = (random.integers(-3, 4, shape).astype(np.float16) for shape in ((16, 2, 32), (2, 32, 64)))
    out = np.zeros((16, 2, 64), np.float16)
    body = "C([16, 16], [32, 32], [64, 64])\n"
    run(body + "out[:] = pypto.experimental.transposed_batchmatmul(a, b, pypto.DT_FP16)", a=a, b=b, out=out)
    np.testing.assert_array_equal(out, np.einsum("mbk,bkn->mbn", a, b))


@pytest.mark.parametrize(
    ("package", "statement", "feature"),
    [
        ("asc", "asc.pipe_barrier(asc.BatchMode.NONE)", "asc.BatchMode.NONE"),
        ("asc", "asc.DataCopyParams(block_len=asc.AtomicOp.SUM)", "asc.AtomicOp.SUM"),
        ("asc", "y = asc.language.core.array.Array + 1", "asc.array.Array"),
        ("asc", "if asc.BatchMode.NONE: pass", "asc.BatchMode.NONE"),
        ("asc", "x.to_ir()", "GlobalAddress.to_ir"),
        ("pypto", "pypto.cast(x, pypto.OutType.BIT)", "pypto.OutType.BIT"),
        ("pypto", "x.base()", "Tensor.base"),
        ("pypto", "y = [*pypto.distributed.shmem_get]", "pypto.op.distributed.shmem_get"),
        ("catlass", "catlass.tla.make_shape(catlass.tla.PASSES)", "catlass.tla.PASSES"),
        ("catlass", "catlass.tla.Float32.from_mlir_type(x)", "Float32.from_mlir_type"),
    ],
)
def test_any_use_of_a_lacking_name_is_unsupported_at_its_line(package, statement, feature):
    found = in_kernel(package, statement)
    assert (found.code, found.fields["feature"], found.location[0].number) == ("unsupported", feature, 3)


@pytest.mark.parametrize("package", KERNELS)
def test_a_private_name_in_a_kernel_is_unsupported(package):
    assert in_kernel(package, f"{package}._private(x)").key == "unsupported.run-private"


@pytest.mark.parametrize(
    ("package", "statement"),
    [
        ("pypto", "pypto.op.rellu(x)"),
        ("pypto", "pypto.opp.relu(x)"),
        ("pypto", "pypto.distributed.shmem_gett(x)"),
        ("pypto", "x.bass()"),
        ("pypto", "y = pypto.conv; pypto.relu(1)"),
        ("pypto", "while True: pass"),
        ("asc", "asc.language.basic.addd(x)"),
        ("asc", "y = nowhere"),
        ("asc", "del x"),
        ("catlass", "catlass.core.mmadd(x)"),
    ],
)
def test_a_mistake_in_a_kernel_is_still_invalid(package, statement):
    exec(f"from {package} import *", scope := {})  # It brings lacking names into the kernel's scope.
    assert in_kernel(package, statement, **scope).code == "invalid-kernel"


@pytest.mark.parametrize(
    ("script", "key"),
    [
        ("import pypto.language as pl", "unsupported.pypto-other-project"),
        ("from pypto import language", "unsupported.pypto-other-project"),
        ("from pypto.language.typing import Tensor", "unsupported.pypto-other-project"),
        ("import pypto_pro.language", "unsupported.pypto"),
        ("from pypto._utils import to_sym", "unsupported.run-private"),
        ("from catlass.runtime import _eager_capture", "unsupported.run-private"),
        ("asc.runtime.launcher.Launcher()", "unsupported.asc-feature"),
        ("class Mine(catlass.tla.BaseDSL): pass", "unsupported.tla-name"),
        ("isinstance(1, catlass.tla.JitModule)", "unsupported.tla-name"),
        ("catlass.base_dsl.DEFAULT_NPU_ARCH == '3510'", "unsupported.tla-name"),
        ("catlass.tla.kernel(lambda: 0).mlir", "unsupported.tla-name"),
        ("import pypto.opp", None),
        ("from pypto.op import rellu", None),
        ("asc.runtime.launcher.Lancher", None),
        ("catlass.tla.kernel(lambda: 0).mlirr", None),
    ],
)
def test_on_the_host(script, key):
    assert getattr(on_host(script), "key", None) == key


def test_a_call_on_the_host_is_reported_even_if_a_test_runner_catches_its_error():
    refused = []
    observer = type("Listener", (Observer,), {"refused": staticmethod(refused.append)})()
    with observing(observer), pytest.raises(KernelError):
        import_module("asc.adv").get_mdl_config()
    assert [each.code for each in refused] == ["unsupported"]


def test_a_lacking_name_may_stand_in_an_annotation_or_an_except_clause():
    tla = import_module("catlass.tla")
    assert typing.get_args(typing.Optional[tla.JitModule])[0] is tla.JitModule  # noqa: UP045
    assert (tla.JitModule[int] | None) is tla.JitModule
    assert tla.DlpackBridgeError is import_module("catlass.runtime").DlpackBridgeError
    assert issubclass(tla.DlpackBridgeError, Exception)


@pytest.mark.parametrize("method", ["build_memref_launch_fields", "__c_pointers__", "data_ptr"])
def test_a_launch_argument_that_gives_only_an_address_is_unsupported(method):
    from tests.host.vector_kernels import triple

    tla = import_module("catlass.tla")
    x = tla.from_dlpack(np.zeros((4, 64), np.float32), layout_tag=tla.arch.RowMajor)
    provider = type("Provider", (), {method: lambda self: 0})()
    with pytest.raises(KernelError, match=f"unsupported.*{method}"):
        tla.compile(triple, x, x, None)(x, provider)
