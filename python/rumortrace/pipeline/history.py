"""Earlier cascades, from which the model learns who tends to start things."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

from .. import _core
from .._core import Cascades
from ..arguments import AnyCascades, StrPath, as_cascades
from ..io.reading import read
from ..io.saving import replacing

MAGIC = b"rumortrace"
#: A saved history starts with the magic, its format and a checksum, so these bytes tell one version from another.
HEAD_BYTES = len(MAGIC) + 2 + 8


@dataclass
class _Shared:
    """A file that other processes may grow too."""

    #: How it began when it was last read or written here.
    head: bytes
    #: The keys of the cascades added here since then. Of any other cascade, the file's copy is at least as new.
    added: set[int] = field(default_factory=set)


class History:
    """Each account's record, and the union graph of complete cascades. It stores hashes, and no id or text.

    A cascade that is being scored is always left out of its own history.
    """

    def __init__(self, cascades: AnyCascades = ()) -> None:
        self._core = _core.History()
        self._files: dict[str, _Shared] = {}
        self._lock = threading.Lock()
        self.add(cascades)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_lock"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _lock=threading.Lock())

    @classmethod
    def load(cls, path: StrPath) -> "History":
        """What `save` wrote."""
        history = cls()
        history._join(path, Path(path).read_bytes())
        return history

    @classmethod
    def open(cls, *paths: StrPath, read: Callable[..., Cascades] = read, **reading: Any) -> "History":
        """Saved histories, cascades in any readable format, or both, as one history."""
        saved, history = [path for path in paths if _head(path).startswith(MAGIC)], cls()
        for path in saved:
            history.join(path)
        if rest := [path for path in paths if path not in saved]:
            history.add(read(rest, **reading))
        return history

    def join(self, path: StrPath) -> None:
        """Takes in the history saved at `path`, if there is one yet. From now on, `save(path)` adds to that file."""
        self._join(path, Path(path).read_bytes() if os.path.isfile(path) else None)

    def _join(self, path: StrPath, packed: bytes | None) -> None:
        with self._lock:
            if packed is not None:
                saved = _core.History(packed, str(path))
                if len(self):
                    self._core.merge(saved, None)
                else:
                    self._core = saved
            self._files[os.path.realpath(path)] = _Shared((packed or b"")[:HEAD_BYTES])

    def add(self, cascades: AnyCascades) -> None:
        """A cascade with the name and the source of one already here replaces it."""
        if cascades := as_cascades(cascades):
            with self._lock:
                keys = self._core.add(cascades)
                for shared in self._files.values():
                    shared.added.update(keys)

    def save(self, path: StrPath) -> None:
        """If this history was loaded from `path` or joined it, it first takes in what others have saved there since.

        Any other file is replaced.
        """
        with self._lock:
            shared = self._files.get(os.path.realpath(path))
            with replacing(path, private=False) as file:
                if shared and _head(path) not in (shared.head, b""):
                    self._core.merge(_core.History(Path(path).read_bytes(), str(path)), shared.added)
                self._core.write(file)
                head = b""
                # Once the lock is gone, the file may be another writer's.
                if shared and file.readable():
                    file.seek(0)
                    head = file.read(HEAD_BYTES)
            if shared:
                shared.head, shared.added = head, set()

    def attach(self, cascades: Cascades, fold: float = 0.0, seed: int = 0) -> Cascades:
        """The cascades, with features from this history as it is now. `fold` hides that share of it from each."""
        return self._core.attach(cascades, fold, seed)

    @property
    def core(self) -> _core.History:
        return self._core

    @property
    def accounts(self) -> int:
        return self._core.accounts()

    def __len__(self) -> int:
        return len(self._core)

    def __repr__(self) -> str:
        return f"<History of {len(self)} cascades>"


AnyHistory: TypeAlias = History | StrPath | AnyCascades


def as_history(given: AnyHistory) -> History:
    if isinstance(given, History):
        return given
    return History.open(given) if isinstance(given, str | os.PathLike) else History(given)


def _head(path: StrPath) -> bytes:
    if not os.path.isfile(path):
        return b""
    with open(path, "rb") as file:
        return file.read(HEAD_BYTES)
