"""Arrays as the core takes them."""

from typing import Any, TypeAlias

import numpy as np

from .._core import load_numpy

#: A NumPy array or a torch tensor.
Array: TypeAlias = Any

load_numpy()


def floats(values: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(values, np.float32)
