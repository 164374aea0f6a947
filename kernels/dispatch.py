"""The way from an op to its torch side, which arrays never load."""

import functools
from types import ModuleType


@functools.cache
def tensors() -> ModuleType:
    """The torch side of the ops, imported on first use."""
    from . import autograd

    return autograd
