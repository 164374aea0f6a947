"""Made-up posts for the tests."""

from datetime import UTC, datetime
from pathlib import Path

from hypothesis import strategies as st

import rumortrace as rt

EXAMPLES = Path(__file__).parent.parent / "examples"
LOCATOR = rt.Locator()


def locate(rows, **options):
    (result,) = LOCATOR.locate(rt.from_records([{"cascade": "c"} | row for row in rows]), **options)
    return result


def answers(*paths, **options):
    return {r.cascade: (r.source, r.basis, r.posts) for r in LOCATOR.locate(rt.read(*paths, **options))}


def by_id(cascade):
    return {row["id"]: row for row in cascade.records()}


def tweet(id, minute, parent=None, text="a post", user=None, **more):
    return {
        "id": id,
        "id_str": str(id),
        "created_at": datetime(2020, 5, 4, 10, minute, tzinfo=UTC).strftime("%a %b %d %H:%M:%S %z %Y"),
        "in_reply_to_status_id": parent,
        "text": text,
        "user": {"id": user or id + 1000, "screen_name": f"name{id}", "followers_count": 12, "verified": False},
    } | more


@st.composite
def tables(draw):
    """One cascade with any mix of evidence, contradictions and absent posts included."""
    count = draw(st.integers(1, 9))
    other = st.integers(0, count + 1).map("p{}".format)
    fields = {
        "parent": st.none() | other,
        "links": st.lists(other, max_size=2),
        "time": st.none() | st.integers(0, 4),
        "user": st.sampled_from(["ann", "bo", "cy", None]),
        "text": st.sampled_from(["", "the dam broke today", "@ann the dam broke?", "水坝垮了", "no"])
        | st.text(max_size=12),
        "followers": st.none() | st.integers(0, 10**6),
    }
    chosen = {name: values for name, values in fields.items() if draw(st.booleans())}
    return [{"cascade": "c", "id": f"p{i}", **draw(st.fixed_dictionaries(chosen))} for i in range(count)]
