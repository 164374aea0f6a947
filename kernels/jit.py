"""What the numba kernels share."""

from typing import Any, TypeAlias

import numba
import numpy as np

from .._core import zeros

#: A NumPy array or a torch tensor.
Array: TypeAlias = Any

# Kernels run on one thread and release the GIL, so callers' own threads and forks stay safe.
kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# May reorder a sum to vectorise it. Infinities and NaN keep their meaning.
vector_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


def matrix(rows: int, columns: int, dtype: np.dtype) -> np.ndarray:
    """Room for a kernel's result.

    The C library gives large blocks back to the system, and faulting their pages in again takes longer
    than a layer's arithmetic. The core's allocator keeps them.
    """
    if rows * columns > 4096 and dtype == np.float32:
        return zeros(rows, columns)
    return np.empty((rows, columns), dtype)
