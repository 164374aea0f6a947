"""Training on cascades that label themselves."""

from .run import train
from .settings import PRESETS, Settings

__all__ = ["PRESETS", "Settings", "train"]
