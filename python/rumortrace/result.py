"""The answer for one cascade."""

from dataclasses import dataclass, fields
from typing import Any, Literal


@dataclass(slots=True)
class Candidate:
    id: str
    user: str | None
    probability: float | None
    #: False for a post that others name but that is not in the data.
    observed: bool = True


@dataclass(slots=True)
class Result:
    cascade: str
    source: str
    user: str | None
    observed: bool
    #: That this is the source, given that the source is among the nodes. None for `earliest`.
    probability: float | None
    posts: int
    stage: Literal["record", "gnn", "llm"]
    #: `root`: the links lead back to it. `earliest`: it is merely the first seen.
    basis: Literal["root", "earliest", "inferred"]
    #: That the source is not among the nodes at all. None where it is not estimated.
    source_absent: float | None
    entropy: float
    uncertain: bool
    reason: str
    candidates: list[Candidate]
    #: With a `coverage`: the ids of a set that holds the source at least that often.
    candidate_set: list[str] | None = None
    #: From CRSLL: every post that it classes as a source; there may be none.
    sources: list[str] | None = None
    #: What stage 3 did, if the cascade was sent to it.
    llm: dict[str, Any] | None = None

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it. Fields that were not asked for are left out."""
        plain = {name: getattr(self, name) for name in _ALWAYS}
        plain["candidates"] = [{"id": c.id, "user": c.user, "probability": c.probability} for c in self.candidates]
        for name in _OPTIONAL:
            if (value := getattr(self, name)) is not None:
                plain[name] = value
        return plain


_ALWAYS = [field.name for field in fields(Result) if field.default is not None]
_OPTIONAL = [field.name for field in fields(Result) if field.default is None]
