"""One result for each claim, across the cascades that carry it."""

from collections import Counter, defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from .. import _core
from .._core import Candidate, Cascades, Error, Result
from ..io.records import from_records

#: How alike the opening posts of two groups must be, on average. Tuned on five events of PHEME.
THRESHOLD = 0.25
JOINS = {"link": "a shared link", "quote": "a quote that repeats it", "copy": "copied text", "wording": "like wording"}


class Thread(NamedTuple):
    result: Result
    began: float | None
    join: str | None
    #: The link or the words that joined it.
    evidence: list[str]
    quoted: int | None


def _opening(thread: Thread, key: str, claim: int, parent: str | None) -> dict[str, Any]:
    """A thread as one post of its claim: its source, dated when the thread began."""
    (cascade,), source = thread.result.subject, thread.result.source
    row = cascade.record(source) if thread.result.observed else {"user": thread.result.user}
    time = row.get("time", thread.began) if thread.result.stage == "record" else thread.began
    return row | {
        "cascade": claim,
        "id": key,
        "parent": parent,
        "links": None,
        "time": time,
        "is_source": None,
        "is_first": not parent,
    }


def _reason(threads: list[Thread], verdict: Result) -> str:
    counts = Counter(thread.join for thread in threads if thread.join)
    parts = []
    for join, count in counts.most_common():
        evidence = Counter(
            word.lower() if join == "wording" else word
            for thread in threads
            if thread.join == join
            for word in thread.evidence
        )
        shown = ", ".join(word for word, _ in evidence.most_common(4 if join == "wording" else 1))
        parts.append(f"{count} by {JOINS[str(join)]}{f' ({shown})' if shown else ''}")
    return f"{len(threads)} threads, joined {', '.join(parts)}; of their first posts, {verdict.reason}"


def _start(thread: Thread) -> dict[str, Any]:
    time = (
        None if thread.began is None else datetime.fromtimestamp(thread.began, UTC).isoformat().replace("+00:00", "Z")
    )
    return {
        "cascade": thread.result.cascade,
        "source": thread.result.source,
        "user": thread.result.user,
        "time": time,
        "joined_by": thread.join,
    }


def _claim(threads: dict[str, Thread], verdict: Result) -> Result:
    """`verdict` ranks the threads' first posts, which go by the keys of `threads`."""
    origin, members = threads[verdict.source], list(threads.values())
    later = [thread for thread in members if thread is not origin]
    own = origin.result

    def source_of(key: str) -> str:
        return threads[key].result.source

    candidates = [
        Candidate(
            source_of(c.id),
            c.user,
            c.probability and round(c.probability * (threads[c.id].result.probability or 1), 6),
            threads[c.id].result.observed,
        )
        for c in verdict.candidates
    ]
    # The claim's origin is no surer than that of its first thread.
    unsure = own.basis == "inferred" and verdict.basis != "inferred"
    if unsure:
        candidates = own.candidates
    return (own if unsure else verdict).replace(
        cascade=f"claim:{own.cascade}",
        source=own.source,
        observed=own.observed,
        probability=candidates[0].probability if unsure or own.basis != "earliest" else None,
        basis="earliest" if own.basis == "earliest" and verdict.basis == "root" else (own if unsure else verdict).basis,
        posts=sum(thread.result.posts for thread in members),
        # Whether an earlier thread was missed is not estimated.
        source_absent=None,
        uncertain=own.uncertain or verdict.uncertain,
        reason=_reason(members, verdict) + (f"; within that thread, {own.reason}" if unsure else ""),
        candidates=candidates,
        candidate_set=own.candidate_set
        if unsure
        else verdict.candidate_set and list(map(source_of, verdict.candidate_set)),
        threads=[thread.result.cascade for thread in (origin, *later)],
        later_starts=[_start(thread) for thread in later if thread.join != "quote"],
        subject=tuple(thread.result.subject[0] for thread in (origin, *later)),
    )


def by_claim(
    cascades: Cascades, results: list[Result], locate: Callable[[Cascades], list[Result]], threshold: float | None
) -> list[Result]:
    """Joins the cascades, and asks `locate` which of each claim's first posts came first."""
    if threshold is not None and not 0 < threshold <= 1:
        raise Error(f"the claim threshold must be above 0 and at most 1, not {threshold}")
    claims: dict[int, list[int]] = defaultdict(list)
    threads = []
    found = _core.claims(cascades, [result.source for result in results], threshold or THRESHOLD)
    for index, member in enumerate(found):
        claims[member.claim].append(index)
        threads.append(Thread(results[index], member.began, member.join, member.evidence, member.quoted))

    joined, rows = list[dict[str, Thread]](), []
    for members in filter(lambda members: len(members) > 1, claims.values()):
        members.sort(key=lambda index: (threads[index].began is None, threads[index].began, results[index].cascade))
        keys: dict[int | None, str] = {index: str(place) for place, index in enumerate(members)}
        rows += [
            _opening(threads[index], keys[index], len(joined), keys.get(threads[index].quoted)) for index in members
        ]
        joined.append({keys[index]: threads[index] for index in members})
    verdicts = map(_claim, joined, locate(from_records(rows, on_error=lambda _: None)))

    def alone(result: Result) -> Result:
        return result.replace(cascade=f"claim:{result.cascade}", threads=[result.cascade], later_starts=[])

    return [next(verdicts) if len(members) > 1 else alone(results[members[0]]) for members in claims.values()]
