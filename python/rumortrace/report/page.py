"""One self-contained web page. Posts reach it as JSON, and its script shows them only as text."""

import base64
import hashlib
import heapq
import html
import re
from collections.abc import Sequence
from importlib import resources
from typing import Any

import orjson

from .._core import Node, Result
from ..arguments import StrPath
from ..io.saving import replacing

#: The page holds the words of about this many posts. Candidates always have theirs; of the rest, the earliest do.
DESCRIBED = 150_000
LONGEST_TEXT = 600
#: Bidi marks, embeddings, overrides and isolates. They are dropped, since isolation alone does not hold them: a stray
#: one closes the isolate around it, and one in a name would reorder the reason that quotes the name.
BIDI_CONTROLS = re.compile(r"[\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def _spread(result: Result, described: int) -> dict[str, Any]:
    """A result's posts as one list, with the links among them and from a claim's origin to its other threads."""
    posts: list[Node] = []
    edges, places, starts = [], dict[str, int](), []
    sources = {start["cascade"]: start["source"] for start in result.later_starts or ()}
    wanted = {candidate.id for candidate in result.candidates}
    for number, cascade in enumerate(result.subject):
        first, nodes = len(posts), cascade.nodes()
        edges += [first + end for pairs in cascade.edges() for pair in pairs for end in pair]
        posts += nodes
        ids = cascade.ids
        places = {id_: place for place, id_ in enumerate(ids, first) if id_ in wanted} | places
        if number:
            own = sources.get(cascade.name) or min(nodes, key=lambda node: (node.time is None, node.time)).id
            starts.append(first + ids.index(own))
    times = [post.time for post in posts]
    origin = min((time for time in times if time is not None), default=0)
    early = heapq.nsmallest(described, range(len(posts)), key=lambda place: (times[place] is None, times[place]))
    return {
        "origin": origin,
        "times": [None if time is None else round(time - origin) for time in times],
        "absent": [place for place, post in enumerate(posts) if not post.observed],
        "edges": edges,
        "starts": starts,
        "candidates": [[places[candidate.id], candidate.probability] for candidate in result.candidates],
        "posts": {
            str(place): [posts[place].id, posts[place].user, posts[place].text[:LONGEST_TEXT]]
            for place in {*places.values(), *starts, *early}
        },
    }


def _entry(result: Result, described: int) -> dict[str, Any]:
    spread = _spread(result, described)
    names = (
        "cascade",
        "source",
        "user",
        "observed",
        "probability",
        "posts",
        "stage",
        "basis",
        "source_absent",
        "uncertain",
        "reason",
    )
    text = spread["posts"][str(spread["candidates"][0][0])][2]
    # The spread stays a string until it is opened, so the page starts quickly.
    return {name: getattr(result, name) for name in names} | {
        "threads": len(result.subject),
        "text": text,
        "spread": orjson.dumps(spread).decode(),
    }


def write_html(results: Sequence[Result], path: StrPath) -> None:
    page, style, script = (
        resources.files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    data = orjson.dumps([_entry(result, DESCRIBED // len(results)) for result in results])
    data = BIDI_CONTROLS.sub("", data.decode()).encode().replace(b"<", b"\\u003c")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    before, after = (
        page.replace("{style}", style).replace("{digest}", digest).replace("{script}", script).split("{data}")
    )
    with replacing(path) as file:
        file.writelines([before.encode(), data, after.encode()])


def notebook_table(results: Sequence[Result], most: int = 50) -> str:
    """MathJax would read a post's dollar signs as a formula, so the table opts out of it."""
    names = (
        "cascade",
        "posts",
        "source",
        "user",
        "probability",
        "source_absent",
        "stage",
        "basis",
        "uncertain",
        "reason",
    )

    def cell(value: Any) -> str:
        shown = "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)
        return f'<td style="text-align: left"><bdi>{html.escape(BIDI_CONTROLS.sub("", shown))}</bdi></td>'

    rows = "".join(f"<tr>{''.join(cell(getattr(result, name)) for name in names)}</tr>" for result in results[:most])
    more = f"<p>and {len(results) - most} more</p>" if len(results) > most else ""
    header = "".join(f"<th>{name}</th>" for name in names)
    return f'<table class="tex2jax_ignore mathjax_ignore"><tr>{header}</tr>{rows}</table>{more}'
