"""Answers that follow a live stream of posts."""

from .monitor import Monitor

__all__ = ["Monitor"]
