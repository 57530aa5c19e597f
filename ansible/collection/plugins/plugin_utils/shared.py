"""Lets the workers of one Ansible run share a reply, in memory alone.

Ansible imports an action plugin before it forks its workers, so they all inherit what is made here at import.
"""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import mmap
import os
import resource
import struct
import tempfile
from collections.abc import Callable, Iterator

# A record is a digest, then the start and the end of a reply.
_RECORD = struct.Struct("32sQQ")
_COUNTERS = struct.Struct("QQ")


class SharedReplies:
    """An append-only log that starts over when full. Pages that are never touched cost nothing."""

    def __init__(self, index_size: int = 16 << 20, data_size: int = 512 << 20) -> None:
        self._index = mmap.mmap(-1, index_size)
        self._data = mmap.mmap(-1, data_size)
        # The file stays empty and has no name. Its locks, unlike a semaphore, are freed when their holder dies.
        with tempfile.TemporaryFile() as file:
            self._locks = os.dup(file.fileno())
        # Some file systems have no locks, which is better learnt now than in a worker.
        with self._locked(0):
            pass

    def get(self, key: bytes, reader: str, compute: Callable[[], bytes]) -> bytes:
        """Returns the latest reply for key, or computes a new one if there is none or this reader has had it."""
        digest = hashlib.sha256(key).digest()
        # One byte for each key, so that different reads do not wait for each other. Byte 0 guards the log.
        with self._locked(1 + int.from_bytes(digest[:3], "big")):
            with self._locked(0):
                span = self._find(digest)
                if span is not None and self._find(_receipt(digest, span, reader)) is None:
                    reply = self._data[span[0] : span[1]]
                    self._append([_receipt(digest, span, reader)], span)
                    return reply
            reply = compute()
            with self._locked(0):
                self._store(digest, reader, reply)
            return reply

    @contextlib.contextmanager
    def _locked(self, byte: int) -> Iterator[None]:
        fcntl.lockf(self._locks, fcntl.LOCK_EX, 1, byte)
        try:
            yield
        finally:
            fcntl.lockf(self._locks, fcntl.LOCK_UN, 1, byte)

    def _counters(self) -> tuple[int, int]:
        records, data_end = _COUNTERS.unpack_from(self._index)
        return _COUNTERS.size + records * _RECORD.size, data_end

    def _find(self, digest: bytes) -> tuple[int, int] | None:
        at = self._index.rfind(digest, _COUNTERS.size, self._counters()[0])
        if at < 0:
            return None
        start, end = _RECORD.unpack_from(self._index, at)[1:]
        return start, end

    def _store(self, digest: bytes, reader: str, reply: bytes) -> None:
        start = self._counters()[1]
        if start + len(reply) > len(self._data):
            _COUNTERS.pack_into(self._index, 0, 0, 0)
            start = 0
        span = start, start + len(reply)
        if span[1] <= len(self._data):
            self._data[span[0] : span[1]] = reply
            self._append([digest, _receipt(digest, span, reader)], span)

    def _append(self, digests: list[bytes], span: tuple[int, int]) -> None:
        at, data_end = self._counters()
        if at + len(digests) * _RECORD.size > len(self._index):
            _COUNTERS.pack_into(self._index, 0, 0, 0)
            return
        for digest in digests:
            _RECORD.pack_into(self._index, at, digest, *span)
            at += _RECORD.size
        # The counters move last, so a worker that dies before this line has changed nothing.
        _COUNTERS.pack_into(self._index, 0, (at - _COUNTERS.size) // _RECORD.size, max(data_end, span[1]))


def share_replies() -> SharedReplies | None:
    """Returns None where sharing cannot be had. It only saves reads, so each worker then reads for itself."""
    # Untouched pages still count against `ulimit -v`, and Ansible needs that room for its threads.
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        return None

    try:
        return SharedReplies()
    except OSError:
        return None


def _receipt(digest: bytes, span: tuple[int, int], reader: str) -> bytes:
    return hashlib.sha256(digest + repr((span, reader)).encode()).digest()
