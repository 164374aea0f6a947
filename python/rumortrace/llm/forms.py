"""The JSON that a model may write.

A form is fixed text with gaps. The fixed text is fed to the model, not sampled, and each gap has
a small GBNF grammar. So an answer is valid by construction, and its size has a known bound.
"""

import re
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeAlias


class Gap(NamedTuple):
    #: Fixed text that comes first.
    before: str
    grammar: str
    #: Matches the gap's text once it is complete.
    complete: re.Pattern[str]


#: Yields gaps, is sent what filled each, and returns the fixed text that ends the answer.
Steps: TypeAlias = Generator[Gap, str, str]


class Form(Protocol):
    def steps(self) -> Steps: ...

    @property
    def most_tokens(self) -> int:
        """A token is at least a byte, and a character at most four."""


def _digit(before: str, allowed: list[int]) -> Gap:
    return Gap(before, f"root ::= [{''.join(map(str, allowed))}]", re.compile(r"\d"))


def _sentence(before: str, length: int, after: str) -> Generator[Gap, str, str]:
    """A JSON string. Returns what is left of `after`, since one token often holds the quote and the next sign."""
    grammar = f'root ::= [^"\\\\\\x00-\\x1F\\x7F]{{1,{length}}} "\\"" "{after[0]}"?'
    text = yield Gap(before + '"', grammar, re.compile(r'[^"]*".?'))
    return after if text.endswith('"') else after[1:]


def _ranking(before: str, count: int, first: int | None = None) -> Generator[Gap, str, str]:
    """Each of the nodes 1 to `count` once, then a score for each."""
    order = [] if first is None else [first]
    before += '"llm_ranked_nodes": [' + ("" if first is None else f"{first}, ")
    while len(left := [node for node in range(1, count + 1) if node not in order]) > 1:
        order.append(int((yield _digit(before, left))))
        before = ", "
    before += f'{left[0]}], "llm_scores": {{'
    for node in order + left:
        yield Gap(f'{before}"{node}": 0.', "root ::= [0-9] [0-9]", re.compile(r"\d\d"))
        before = ", "
    return "}"


@dataclass(frozen=True)
class Notes:
    """`{"key": "a sentence", ...}`"""

    keys: tuple[str, ...]
    length: int

    def steps(self) -> Steps:
        before = "{"
        for index, key in enumerate(self.keys, 1):
            before = yield from _sentence(f'{before}"{key}": ', self.length, "}" if index == len(self.keys) else ", ")
        return before

    @property
    def most_tokens(self) -> int:
        return sum(len(key) + 12 + 4 * self.length for key in self.keys)


@dataclass(frozen=True)
class Decision:
    """`{"llm_ranked_nodes": [...], "llm_scores": {...}}`"""

    count: int

    def steps(self) -> Steps:
        return (yield from _ranking("{", self.count)) + "}"

    @property
    def most_tokens(self) -> int:
        return 50 + 18 * self.count


@dataclass(frozen=True)
class Verdict:
    """The output schema of TSR-RSD. A cascade's name often gives its source away, so `graph_id` is a stand-in."""

    count: int
    length: int

    def steps(self) -> Steps:
        first = int((yield _digit('{"graph_id": "cascade", "llm_top1_node": ', list(range(1, self.count + 1)))))
        before = yield from _ranking(", ", self.count, first)
        return (yield from _sentence(before + ', "reasoning": ', self.length, "}"))

    @property
    def most_tokens(self) -> int:
        return Decision(self.count).most_tokens + 70 + 4 * self.length
