"""How often a model names the source, beside simple methods on the same cascades."""

from .scores import Row, evaluate

__all__ = ["Row", "evaluate"]
