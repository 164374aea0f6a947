"""The Triton kernels without a GPU: they give the right values, and they compile for the target cards."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

triton = pytest.importorskip("triton")

INDICES = {"programs", "order", "ptr", "tops", "scratch", "indices", "pieces", "rows", "columns"}
FLOATS = {"partials", "losses", "log_totals", "entropies"}
OTHERS = {
    "targets": "*i64",
    "verdicts": "*i1",
    "chunked": "i32",
    "count": "i32",
    "width": "i32",
    "threshold": "fp32",
    "rate": "fp32",
    "seed": "i32",
}
USUAL = {"K": 5, "SLOTS": 8, "PAPER": False, "PARTIAL": False, "LANES": 64}


def kernels():
    folder = Path(importlib.import_module("rumortrace.kernels").__file__).parent
    for path in sorted(folder.glob("*_triton.py")):
        module = importlib.import_module(f"rumortrace.kernels.{path.stem}")
        yield from (
            pytest.param(k, id=f"{path.stem}.{name}") for name, k in vars(module).items() if name.endswith("_kernel")
        )


def test_the_launcher_takes_the_kernels_annotations_for_no_type():
    assert not [p.name for kernel in kernels() for p in kernel.values[0].params if p.annotation_type]


def test_the_interpreter_matches_the_reference():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-x",
        "-p",
        "no:cacheprovider",
        Path(__file__).with_name("test_kernels.py"),
    ]
    run = subprocess.run(command, env=os.environ | {"TRITON_INTERPRET": "1"}, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-4000:]


# A launch makes a constant of any integer argument that is 1.
ONES = {"K": 1, "SLOTS": 2, "PAPER": True, "PARTIAL": True, "LANES": 1, "width": 1, "count": 1, "chunked": 1}


@pytest.mark.parametrize(
    ("capability", "dtype", "values"),
    [(86, "fp32", USUAL), (86, "fp16", ONES), (90, "fp32", ONES), (90, "bf16", USUAL)],
)
@pytest.mark.parametrize("kernel", list(kernels()))
def test_compiles_to_a_cubin(kernel, capability, dtype, values):
    from triton.backends.compiler import GPUTarget

    def kind(name):
        sums = name == "out" and "aggregation" in kernel.__module__
        if name in values:
            return "constexpr"
        return "*i32" if name in INDICES else "*fp32" if name in FLOATS or sums else OTHERS.get(name, f"*{dtype}")

    constants = {name: values[name] for name in kernel.arg_names if name in values}
    source = triton.compiler.ASTSource(kernel, {name: kind(name) for name in kernel.arg_names}, constants)
    assert triton.compile(source, target=GPUTarget("cuda", capability, 32)).asm["cubin"][:4] == b"\x7fELF"
