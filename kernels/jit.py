"""What the numba kernels share."""

import functools
from types import ModuleType
from typing import Any, TypeAlias

import numba

#: A NumPy array or a torch tensor.
Array: TypeAlias = Any

# Kernels run on one thread and release the GIL, so callers' own threads and forks stay safe.
kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# May reorder a sum to vectorise it. Infinities and NaN keep their meaning.
vector_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@functools.cache
def tensors() -> ModuleType:
    """The torch side of the ops, imported on first use."""
    from . import autograd

    return autograd
