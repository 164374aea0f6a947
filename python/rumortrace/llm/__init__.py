"""Stage 3: a GGUF model inside the process re-ranks the candidates of uncertain cascades."""

from .stage import LLM

__all__ = ["LLM"]
