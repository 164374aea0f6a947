"""Paper mode: section 3.3 of TSR-RSD. The posts are parsed by code, then three roles each call the model once."""

from collections.abc import Callable
from typing import Any, NamedTuple

import orjson

from .backend import Backend, Prompt
from .evidence import SYSTEM, Evidence, quoted
from .forms import Decision, Form, Notes, Verdict

ANALYST = (
    "You are the propagation analyst. For each candidate, say in a few words whether it could be the source: "
    "does it inherit or expand another post's content, and what do its links and timing show?"
)
JUDGE = (
    "You are the judge. Rank the candidates, the likeliest source first, and give each a confidence. "
    "A source states the claim without leaning on another post, and is no later than the rest."
)
REPORTER = (
    "You are the reporter. Check the decision against the analysis, and give the final result with a short reasoning."
)
KEYS = {"graph_id", "llm_top1_node", "llm_ranked_nodes", "llm_scores", "reasoning"}
#: Tokens for the instructions and the frame, and for each note that is handed on.
INSTRUCTIONS, NOTE = 250, 40


class Outcome(NamedTuple):
    #: In the paper's schema, with nodes numbered from 1. None if every attempt failed.
    answer: dict[str, Any] | None
    failures: list[str]


def forms(count: int, context: int) -> tuple[Notes, Decision, Verdict]:
    """Smaller contexts get shorter sentences."""
    notes = Notes(tuple(str(node + 1) for node in range(count)), min(60, context // (14 * count)))
    return notes, Decision(count), Verdict(count, min(200, context // 20))


def room(count: int, context: int) -> int:
    """The tokens that are left for the posts."""
    notes, decision, verdict = forms(count, context)
    return (
        context - INSTRUCTIONS - max(notes.most_tokens, count * (NOTE + 4) + decision.most_tokens + verdict.most_tokens)
    )


def failure(text: str, count: int) -> str | None:
    """Which of the paper's four failure conditions an answer meets."""
    try:
        answer = orjson.loads(text)
    except orjson.JSONDecodeError:
        return "invalid JSON"
    if not isinstance(answer, dict) or not answer.keys() >= KEYS:
        return "missing keys"
    pool, ranked, scores = list(range(1, count + 1)), answer["llm_ranked_nodes"], answer["llm_scores"]
    if answer["llm_top1_node"] not in pool or not isinstance(ranked, list) or any(node not in pool for node in ranked):
        return "node outside the candidates"
    if sorted(ranked) != pool or ranked[0] != answer["llm_top1_node"]:
        return "top node and ranking disagree"
    if not isinstance(scores, dict) or not all(isinstance(scores.get(str(node)), int | float) for node in pool):
        return "missing keys"
    return None


def _notes(text: str, count: Callable[[str], int]) -> str:
    try:
        notes = dict(orjson.loads(text))
    except (TypeError, ValueError):
        notes = {}
    return "".join(f"{node}. {quoted(str(note), NOTE, count)}\n" for node, note in notes.items())


def deliberate(backend: Backend, evidence: Evidence, retries: int) -> Outcome:
    """Each call's prompt extends the one before, so the model reads the posts once."""
    count = len(evidence.lines)
    notes, decision, verdict = forms(count, backend.context)
    shared = [evidence.background + evidence.listing()]

    def ask(role: str, form: Form, attempt: int = 0) -> str:
        return backend.write(Prompt(SYSTEM, tuple(shared)), [role], form, attempt)[0]

    shared.append(f"Analysis:\n{_notes(ask(ANALYST, notes), backend.count)}\n")
    shared.append(f"Decision: {ask(JUDGE, decision)}\n\n")
    failures: list[str] = []
    for attempt in range(retries + 1):
        text = ask(REPORTER, verdict, attempt)
        if not (failed := failure(text, count)):
            return Outcome(orjson.loads(text), failures)
        failures.append(failed)
    return Outcome(None, failures)
