from collections.abc import Callable, Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Final, Literal, TypeAlias, final, overload

import numpy as np

#: The kind and the name of each feature column.
FEATURES: list[tuple[str, str]]
VIEWS: list[str]
BASELINES: list[str]
#: What `Cascades.labels` gives for a source that was taken out, and for one that is not known.
REMOVED: int
UNKNOWN: int
#: The largest Top-K.
MOST_CANDIDATES: int
__version__: str
Basis: TypeAlias = Literal["root", "earliest", "inferred"]

class Error(ValueError):
    """Anything that rumortrace refuses, with the reason."""

@final
class Node:
    id: Final[str]
    user: Final[str | None]
    text: Final[str]
    #: In epoch seconds.
    time: Final[float | None]
    observed: Final[bool]

@final
class Cascade:
    """Posts that spread one thing. `len` counts the observed posts."""

    @property
    def name(self) -> str: ...
    @property
    def event(self) -> str | None: ...
    @property
    def claim(self) -> str | None: ...
    @property
    def rumor(self) -> bool | None: ...
    @property
    def ids(self) -> list[str]:
        """Every node's id, absent posts included, in the order that batches use."""
    @property
    def texts(self) -> list[str]: ...
    @property
    def span(self) -> tuple[float, float] | None:
        """The first and the last known time, in epoch seconds."""
    @property
    def label(self) -> str | None:
        """The stated source, or else the one that a complete record gives."""
    def records(self) -> list[dict[str, Any]]:
        """Its rows of the post table."""
    def record(self, id: str) -> dict[str, Any]: ...
    @property
    def named_by_links(self) -> bool:
        """Its rows named no cascade."""
    def nodes(self) -> list[Node]: ...
    def edges(self) -> list[list[tuple[int, int]]]:
        """The (parent, child) pairs and the undirected pairs, as places in `nodes`."""
    def __len__(self) -> int: ...

@final
class Cascades:
    """An immutable sequence of cascades. Slices share their data."""

    def __new__(cls, items: Iterable[Cascade] | Cascade) -> Cascades: ...
    @property
    def summary(self) -> Summary | Any:
        """What was understood of the input. None unless these came straight from `read` or `from_records`."""
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Cascade]: ...
    def __add__(self, other: Cascades) -> Cascades: ...
    @overload
    def __getitem__(self, index: int) -> Cascade: ...
    @overload
    def __getitem__(self, index: slice) -> Cascades: ...
    def take(self, indices: Sequence[int] | np.ndarray) -> Cascades: ...
    def view(
        self,
        name: str,
        seed: int = 0,
        *,
        links: float | None = None,
        direction: float | None = None,
        times: float | None = None,
        posts: float | None = None,
        sample: float | None = None,
        accounts: bool | None = None,
        profiles: bool | None = None,
        text: bool | None = None,
        mentions: bool | None = None,
        source: Literal["kept", "deleted", "removed"] = "kept",
    ) -> Cascades:
        """The cascades with evidence hidden. The keywords override what the named view leaves."""
    def prepared(self) -> Cascades:
        """The cascades with their features kept, for batching them many times."""
    def renamed(self, names: Sequence[str]) -> Cascades: ...
    def sizes(self) -> list[int]:
        """Each cascade's number of nodes."""
    def labels(self) -> list[int]:
        """Each source's place among its nodes, or else `REMOVED` or `UNKNOWN`."""
    def bases(self) -> list[Basis]:
        """Stage 0: what each answer would rest on."""
    def settled(self) -> list[Result] | None:
        """The record's answers, unless a model has something to add to one of them."""
    def ends(self) -> list[list[float]]:
        """For answers that are absent posts, the features of the chance that each is itself a reply."""
    def with_vectors(self, vectors: np.ndarray) -> Cascades:
        """The cascades with a row of float32 features for each node, which models read as `given`."""
    def vectors(self) -> np.ndarray: ...
    def baseline(self, name: str) -> np.ndarray:
        """A classical method's score for every node."""
    def json_lines(self) -> bytes: ...
    def write(self, format: str, file: BinaryIO) -> None:
        """The post table as `json`, `csv`, `tsv`, `parquet` or `arrow`."""
    def table(self) -> ArrowTable:
        """The post table, with its times as text."""

@final
class ArrowTable:
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...

@final
class Candidate:
    def __new__(cls, id: str, user: str | None, probability: float | None, observed: bool = True) -> Candidate: ...
    id: Final[str]
    user: Final[str | None]
    probability: Final[float | None]
    #: False for a post that others name but that is not in the data.
    observed: Final[bool]

@final
class Result:
    """The answer for one cascade. docs/cli.md says what each field means."""

    cascade: Final[str]
    source: Final[str]
    user: Final[str | None]
    observed: Final[bool]
    probability: Final[float | None]
    posts: Final[int]
    stage: Final[Literal["record", "gnn", "llm"]]
    basis: Final[Basis]
    source_absent: Final[float | None]
    entropy: Final[float]
    uncertain: Final[bool]
    reason: Final[str]
    candidates: Final[list[Candidate]]
    handle: Final[str | None]
    url: Final[str | None]
    time: Final[str | None]
    text: Final[str | None]
    threads: Final[list[str] | None]
    later_starts: Final[list[dict[str, Any]] | None]
    final: Final[bool | None]
    replaces: Final[list[str] | None]
    candidate_set: Final[list[str] | None]
    sources: Final[list[str] | None]
    llm: Final[dict[str, Any] | None]
    #: The cascade that it is about, as it was scored; for a claim, all of them, the origin's first.
    subject: Final[tuple[Cascade, ...]]
    to_networkx: ClassVar[Callable[[Result], Any]]
    _repr_html_: ClassVar[Callable[[Result], str]]
    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it. Fields that were not asked for are left out."""
    def replace(self, **changes: Any) -> Result:
        """A copy with these fields changed."""

def result_fields(results: Sequence[Result]) -> list[str]:
    """The keys that `to_dict` gives for any of them."""

def result_table(results: Sequence[Result]) -> ArrowTable: ...
def write_results(results: Sequence[Result], format: str, file: BinaryIO) -> None: ...

@final
class Tensor:
    """An array as a model file holds it. `dtype` is as NumPy spells it, such as `<f4`."""

    def __new__(cls, dtype: str, shape: Sequence[int], data: bytes) -> Tensor: ...
    dtype: Final[str]
    shape: Final[tuple[int, ...]]
    data: Final[bytes]
    def is_finite(self) -> bool: ...
    def checksum(self, so_far: int) -> int:
        """Carries a CRC-32 on over its bytes."""

@final
class TensorFile:
    def __new__(cls, metadata: dict[str, str], tensors: dict[str, Tensor]) -> TensorFile: ...
    metadata: Final[dict[str, str]]
    tensors: Final[dict[str, Tensor]]
    @staticmethod
    def read(path: str | PathLike[str]) -> TensorFile: ...
    def pack(self) -> bytes: ...

@final
class Network:
    """A plan, as JSON, made ready to run with these weights."""

    def __new__(cls, plan: bytes, weights: dict[str, Tensor]) -> Network: ...

@final
class Rankings:
    #: For each node; minus infinity where the record rules it out.
    scores: Final[np.ndarray]
    probabilities: Final[np.ndarray]
    #: For each cascade.
    top: Final[np.ndarray]
    entropy: Final[np.ndarray]
    uncertain: Final[np.ndarray]
    #: Logits before calibration, if the model gives any.
    absent: Final[np.ndarray | None]

@final
class Ranker:
    """`extra` holds a row for each node, of the embeddings that the core cannot compute."""

    def __new__(
        cls,
        scorer: Network | None,
        opening: Network | None,
        *,
        gate: Any,
        threads: int,
        temperature: float,
        absent_fit: Sequence[float] | None,
        mass: float | None,
        names_sets: bool,
    ) -> Ranker: ...
    def answers(
        self,
        cascades: Cascades,
        history: History | None = None,
        progress: Callable[[int, int], object] | None = None,
        memos: Memos | None = None,
        extra: np.ndarray | None = None,
    ) -> list[Result]: ...
    def rank(self, cascades: Cascades, extra: np.ndarray | None = None) -> Rankings: ...
    def answers_from(self, cascades: Cascades, ranked: Any, x: np.ndarray) -> list[Result]:
        """The results of a batch that was ranked elsewhere. `ranked` has the arrays of `Rankings`."""

@final
class BatchArrays:
    """Cascades as one disjoint graph: features, the candidates' mask, and CSR of the links and of the tokens."""

    def __new__(cls, cascades: Cascades, buckets: int) -> BatchArrays: ...
    x: Final[np.ndarray]
    mask: Final[np.ndarray]
    ptr: Final[np.ndarray]
    link_ptr: Final[np.ndarray]
    links: Final[np.ndarray]
    token_ptr: Final[np.ndarray]
    tokens: Final[np.ndarray]
    def counted_tokens(self, buckets: int) -> np.ndarray: ...

@final
class SubgraphArrays:
    """CRSLL's snapshot subgraphs: H1 to H7, CSR of the links, and each post's account."""

    def __new__(cls, cascades: Cascades) -> SubgraphArrays: ...
    x: Final[np.ndarray]
    ptr: Final[np.ndarray]
    link_ptr: Final[np.ndarray]
    links: Final[np.ndarray]
    owners: Final[np.ndarray]

@final
class FieldReading:
    field: str
    #: The column or path that it came from.
    source: str
    samples: list[str]

@final
class FormatReading:
    format: str
    files: list[str]
    records: int
    fields: list[FieldReading]

@final
class Summary:
    """What a read understood. `str` gives it as one line."""

    formats: list[str]
    posts: int
    links: int
    times: int
    #: Records that hold no post, such as likes, notices and total rows.
    passed_over: int
    #: Columns that were not read, each with what it looks like: a link, a time or an author.
    unused: list[tuple[str, str]]
    #: With `inspect`, each format's files, fields and sample values.
    details: list[FormatReading]

@final
class Reader:
    def __new__(
        cls,
        columns: list[tuple[str, str]] | None = None,
        mapping: str | None = None,
        dates: str | None = None,
        article_as_root: bool = False,
        inspect: bool = False,
    ) -> Reader: ...
    def add_paths(self, paths: Sequence[Any], report: Callable[[int, int], object] | None) -> None: ...
    @staticmethod
    def files(root: str | PathLike[str]) -> list[str]:
        """The files that reading `root` takes in, with a corpus's companions."""
    def add_rows(self, rows: Iterable[Any], plain: Callable[[Any], Any]) -> None: ...
    def add_arrow(self, capsule: object) -> bool:
        """Whether the rows could be read. Further calls continue the same table."""
    def wants(self, column: str) -> bool:
        """Whether a column of that table may still be of use."""
    def foreign(self) -> list[tuple[Path, bytes | None]]:
        """The files that Python's libraries must read, with their content if it is not on disk."""
    def finish(self, more: Cascades | None = None) -> Finished:
        """`more` are the cascades that Python has read from the `foreign` files."""

@final
class Finished:
    cascades: Final[Cascades]
    #: Each problem's path, line and message.
    problems: Final[list[tuple[str, int, str]]]
    #: The files of no known kind.
    skipped: Final[list[str]]

@final
class History:
    def __new__(cls, packed: bytes | None = None, origin: str = ...) -> History: ...
    def __len__(self) -> int: ...
    def add(self, cascades: Cascades) -> list[int]:
        """Gives the keys by which the cascades are known."""
    def merge(self, other: History, keep: set[int] | None) -> None:
        """Where both hold a cascade, this copy stays if its key is in `keep`, or if `keep` is None."""
    def accounts(self) -> int: ...
    def write(self, file: BinaryIO) -> None: ...
    def attach(self, cascades: Cascades, fold: float, seed: int) -> Cascades: ...

@final
class Memos:
    """What a monitor has read of its cascades' texts."""

@final
class Taken:
    rows: Final[int]
    #: Each problem's line and message.
    problems: Final[list[tuple[int, str]]]
    next_line: Final[int]

@final
class Round:
    """The cascades that need an answer now. `Monitor.answer` fills in the results, and those of them that are news."""

    problems: Final[list[tuple[int, str]]]
    results: Final[list[Result]]
    updates: Final[list[Result]]
    def __len__(self) -> int: ...
    def unanswered(self) -> Cascades:
        """Those whose last answer no longer holds."""
    def outdated(self) -> list[str]:
        """The names of which all that was said before is void."""
    def arrivals(self) -> list[float]:
        """For each changed cascade, when its first unanswered post arrived."""
    def finished(self) -> int: ...

@final
class Monitor:
    def __new__(
        cls, most_rows: int, columns: list[tuple[str, str]] | None, mapping: str | None, dates: str | None
    ) -> Monitor: ...
    def summary(self) -> Summary: ...
    def unseen_column(self) -> str | None:
        """A message about a column that was named and that no row has had."""
    memos: Final[Memos]
    def add_rows(self, rows: Iterable[Any], plain: Callable[[Any], Any], now: float) -> Taken: ...
    def add_lines(self, data: bytes, first: int, now: float) -> Taken: ...
    def due(self, now: float, expiry: float, flush: bool, lasts: bool) -> Round:
        """With `lasts`, an answer holds for as long as its cascade is unchanged."""
    def answer(self, round: Round, fresh: list[Result]) -> None: ...
    def overtaken(self, name: str) -> None:
        """The cascade's next answer is news even if it equals the last, since another has come between."""
    def next_due(self) -> float | None: ...
    def held(self) -> tuple[int, int]: ...
    def pack(self, note: str, line: int) -> bytes: ...
    def unpack(self, packed: bytes, origin: str, now: float) -> tuple[str, int]: ...

@final
class Member:
    """A cascade's part in a claim."""

    claim: Final[int]
    began: Final[float | None]
    #: What joined it, and the link or the words that did.
    join: Final[str | None]
    evidence: Final[list[str]]
    #: The place of a cascade that it quotes.
    quoted: Final[int | None]

def claims(cascades: Cascades, sources: Sequence[str], threshold: float) -> list[Member]: ...
def simulate(spread: str, count: int, posts: int, accounts: int, seed: int) -> Cascades: ...
def load_numpy() -> None: ...
def cores() -> int:
    """The cores that this process may use, given its affinity and its container's quota."""

# The forward kernels of the CPU, on float32 arrays. `graph` is a `kernels.Csr`, and `segments` a `kernels.Segments`.

class Derived:
    ptr: Final[np.ndarray]
    indices: Final[np.ndarray]
    places: Final[np.ndarray]

class Losses:
    losses: Final[np.ndarray]
    log_totals: Final[np.ndarray]

class Verdicts:
    top: Final[np.ndarray]
    entropy: Final[np.ndarray]
    uncertain: Final[np.ndarray]

def with_loops(graph: Any) -> Derived: ...
def transposed(graph: Any) -> Derived: ...
def distinct(graph: Any) -> Derived: ...
def edge_weights(graph: Any, kind: str) -> np.ndarray: ...
def edge_logits(source: np.ndarray, target: np.ndarray, graph: Any, slope: float) -> np.ndarray: ...
def aggregate(x: np.ndarray, graph: Any, weights: np.ndarray, bias: np.ndarray | None, relu: bool) -> np.ndarray: ...
def linear(x: np.ndarray, weight: np.ndarray, base: np.ndarray | None, relu: bool) -> np.ndarray: ...
def softmax(scores: np.ndarray, segments: Any) -> np.ndarray: ...
def cross_entropy(scores: np.ndarray, segments: Any, targets: np.ndarray) -> Losses: ...
def topk_gate(scores: np.ndarray, segments: Any, k: int, threshold: float, paper: bool) -> Verdicts: ...
def mass_above(probabilities: np.ndarray) -> np.ndarray:
    """For each node of one cascade, the total probability of the strictly likelier nodes."""
