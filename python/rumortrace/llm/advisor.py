"""CRSLL's advisor: a sentence on each post, about whether its author started the cascade."""

import orjson

from .._core import Cascade
from .backend import Backend, Prompt
from .evidence import SYSTEM, quoted
from .forms import Notes

#: Posts that one prompt shows. A larger cascade is analysed window by window.
WINDOW = 16
FORM = Notes(("analysis",), 120)
#: Windows kept in memory, since every epoch asks for the same ones.
REMEMBERED = 100_000


class Advisor:
    def __init__(self) -> None:
        self.known: dict[tuple[str, ...], list[str]] = {}

    def __call__(self, backend: Backend, cascade: Cascade) -> list[str]:
        """One analysis for each node; none for a node with no text. Equal texts share theirs."""
        texts = cascade.texts
        distinct, analyses = list(dict.fromkeys(filter(None, texts))), {"": ""}
        for start in range(0, len(distinct), WINDOW):
            window = tuple(distinct[start : start + WINDOW])
            written = self.known.get(window) or self._ask(backend, window)
            if len(self.known) < REMEMBERED:
                self.known[window] = written
            analyses.update(zip(window, written, strict=True))
        return [analyses[text] for text in texts]

    def _ask(self, backend: Backend, window: tuple[str, ...]) -> list[str]:
        lines = [quoted(text, min(64, backend.context // (4 * WINDOW)), backend.count) for text in window]
        listing = "Posts:\n" + "".join(f"- {line}\n" for line in lines) + "\n"
        questions = [
            f"Say why the author of this post is or is not the one who started the cascade: {line}" for line in lines
        ]
        return list(map(_analysis, backend.write(Prompt(SYSTEM, (listing,)), questions, FORM)))


def _analysis(answer: str) -> str:
    try:
        return str(orjson.loads(answer)["analysis"])
    except (KeyError, TypeError, ValueError):
        return ""
