"""What the numba kernels share."""

import numpy as np

from ..extras import require

numba = require("numba", "train")

# Kernels run on one thread and release the GIL, so callers' own threads and forks stay safe.
kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
# May reorder a sum to vectorise it. Infinities and NaN keep their meaning.
vector_kernel = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@kernel
def bounds(ptr: np.ndarray, segment: int) -> tuple[np.uint64, np.uint64]:
    """Unsigned, because numba checks a signed index for being negative, and then cannot vectorise."""
    return np.uint64(ptr[segment]), np.uint64(ptr[segment + 1])
