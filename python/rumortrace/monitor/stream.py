"""Feeds a monitor from a pipe or a file, and remembers how far it got."""

import os
import queue
import threading
import time
import zlib
from collections.abc import Callable, Iterator

import orjson

from .._core import Error, Result
from ..arguments import StrPath
from ..io.problems import Problem
from .monitor import Monitor

READ_BYTES = 1 << 20
#: Of a backlog, this much is scored at once.
BLOCK_BYTES = 4 << 20
LONGEST_LINE = 64 << 20
#: What was read and when. The last holds no bytes, or the error.
Chunks = queue.Queue[tuple[bytes | OSError, float]]


def _with_waiting(chunk: bytes, chunks: Chunks) -> bytes:
    """Behind the feed every chunk is overdue. Taken one by one, each would be scored alone, and the lag would grow."""
    parts, size = [chunk], len(chunk)
    while size < BLOCK_BYTES and not chunks.empty():
        more, arrived = chunks.get()
        if isinstance(more, OSError) or not more:
            chunks.put((more, arrived))
            break
        parts.append(more)
        size += len(more)
    return b"".join(parts)


class Stream:
    """With a checkpoint, input that starts with the same line as before is taken for a replay: what
    the checkpoint covers is skipped, and must be unchanged. Any other input carries on from it."""

    def __init__(
        self, monitor: Monitor, descriptor: int, checkpoint: StrPath | None = None, every: float = 10.0
    ) -> None:
        self.monitor, self.descriptor, self.checkpoint, self.every = monitor, descriptor, checkpoint, every
        self.stopped_at: float | None = None
        #: A last line with no end. No checkpoint covers it, since a replay may bring the rest of it.
        self.tail = b""
        #: Of the input so far: the checksum of its first line, its length, and its checksum.
        self.first: int | None = None
        self.length = self.checksum = 0
        self.covered: list[int] | None = None
        if checkpoint is not None and os.path.exists(checkpoint):
            self.covered = orjson.loads(monitor.load(checkpoint) or "null")

    def _read(self, chunks: Chunks) -> None:
        try:
            while chunk := os.read(self.descriptor, READ_BYTES):
                chunks.put((chunk, time.monotonic()))
            chunks.put((b"", time.monotonic()))
        except OSError as error:
            chunks.put((error, 0))

    def _blocks(self) -> Iterator[tuple[bytes, float]]:
        """Whole lines and when they arrived; no lines when it is time to poll."""
        chunks: Chunks = queue.Queue(64)
        threading.Thread(target=self._read, args=(chunks,), name="rumortrace-input", daemon=True).start()
        partial, overlong = bytearray(), False
        while self.stopped_at is None or not chunks.empty():
            try:
                chunk, arrived = chunks.get(timeout=self.monitor.wait_time())
            except queue.Empty:
                yield b"", 0
                continue
            if isinstance(chunk, OSError):
                raise chunk
            if not chunk:
                self.tail = bytes(partial)
                return
            chunk = _with_waiting(chunk, chunks)
            if overlong and b"\n" in chunk:
                chunk, overlong = chunk[chunk.index(b"\n") :], False
            end = chunk.rfind(b"\n") + 1
            if end:
                yield b"".join((partial, memoryview(chunk)[:end])), arrived
                partial.clear()
            if not overlong:
                partial += chunk[end:]
            if len(partial) > LONGEST_LINE:
                self.monitor.on_error(
                    Problem("stream", self.monitor.line, "this line is longer than the limit of 64 MiB")
                )
                partial, overlong = bytearray(), True
            if self.stopped_at is not None and self.stopped_at < arrived:
                return

    def stop(self) -> None:
        """Ends the run after what has arrived so far. Safe in a signal handler."""
        self.stopped_at = time.monotonic()

    def _unseen(self, block: bytes) -> bytes:
        """The part of `block` that the checkpoint does not cover."""
        if self.first is None and block:
            self.first = zlib.crc32(block.split(b"\n", 1)[0])
            if self.covered and self.covered[0] != self.first:
                self.covered, self.monitor.line = None, 1
        skipped = min(self.covered[1] - self.length, len(block)) if self.covered else 0
        if self.covered and self.length + skipped == self.covered[1]:
            if zlib.crc32(block[:skipped], self.checksum) != self.covered[2]:
                raise Error(f"the input starts like the one in {self.checkpoint}, but differs later; remove that file")
            self.covered = None
        if self.checkpoint is not None:
            self.length, self.checksum = self.length + len(block), zlib.crc32(block, self.checksum)
        return block[skipped:]

    def run(self, emit: Callable[[list[Result]], object], saved: Callable[[], object] = lambda: None) -> None:
        """Until the input ends or `stop` is called. `saved` is called at each checkpoint interval."""

        def save() -> None:
            emit(self.monitor.poll())
            saved()
            if self.checkpoint is not None and self.covered is None:
                self.monitor.save(
                    self.checkpoint, orjson.dumps(self.first and [self.first, self.length, self.checksum]).decode()
                )

        last = time.monotonic()
        for block, arrived in self._blocks():
            fresh = self._unseen(block)
            emit(self.monitor.add_lines(fresh, arrived) if fresh else self.monitor.poll())
            if time.monotonic() - last > self.every:
                save()
                last = time.monotonic()
        save()
        emit(self.monitor.add_lines(self.tail) if self.tail and not self.covered else [])
        emit(self.monitor.flush(llm=self.stopped_at is None))
