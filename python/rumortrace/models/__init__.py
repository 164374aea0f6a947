"""Stage 1: models that score the nodes of a cascade."""

from .base import Model, Output
from .store import ARCHITECTURES, BUNDLED, create, load

__all__ = ["ARCHITECTURES", "BUNDLED", "Model", "Output", "create", "load"]
