"""A shelf under an `s3://` prefix: multipart uploads, and reads of ranges."""

from __future__ import annotations

import io
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from hypergammon.storage.files.bucket import Bucket
from hypergammon.storage.files.shelf import BLOCK_BYTES, Kind, aside
from hypergammon.storage.threads import ahead

PART_BYTES = 5 << 20
"""The smallest part of a multipart upload that S3 takes."""


class _Object(io.RawIOBase):
    """An object as a file that can seek."""

    def __init__(self, bucket: Bucket, key: str) -> None:
        self.bucket, self.key, self.at = bucket, key, 0
        with bucket.reporting("read"):
            self.size = bucket.s3.head(key)["size"]

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self.at = (0, self.at, self.size)[whence] + offset
        return self.at

    def readinto(self, buffer: Any) -> int:
        length = max(0, min(len(buffer), self.size - self.at))
        if length:
            with self.bucket.reporting("read"):
                buffer[:length] = memoryview(self.bucket.s3.get_range(self.key, start=self.at, length=length))
        self.at += length
        return length


class S3Shelf:
    def __init__(self, url: str, name: str) -> None:
        self.bucket = Bucket(url)
        self.bucket.name = name

    def kind(self, key: str) -> Kind | None:
        if self.children(key):
            return "folder"
        with self.bucket.reporting("read"), suppress(FileNotFoundError):
            self.bucket.s3.head(key)
            return "file"
        return None

    def children(self, key: str) -> list[str]:
        return self.bucket.children(key)

    def reading(self, key: str) -> IO[bytes]:
        return io.BufferedReader(_Object(self.bucket, key))

    def put(self, key: str, blocks: Iterable[bytes]) -> None:
        # obstore asks for blocks from inside its event loop, where making one could not itself read S3.
        with self.bucket.reporting("write to"), ahead(blocks) as made:
            self.bucket.s3.put(key, made, use_multipart=True, chunk_size=PART_BYTES, max_concurrency=2)

    @contextmanager
    def writing(self, key: str) -> Iterator[IO[bytes]]:
        with tempfile.TemporaryFile() as file:
            yield file
            file.seek(0)
            self.put(key, iter(lambda: file.read(BLOCK_BYTES), b""))

    def replace_folder(self, key: str, staged: str) -> None:
        # S3 cannot rename a folder. The old parts all go first, so that no reader sees old and new together.
        self.bucket.delete(key)
        for name in self.children(staged):
            with self.bucket.reporting("write to"):
                self.bucket.s3.rename(f"{staged}/{name}", f"{key}/{name}")

    def remove(self, key: str) -> None:
        self.bucket.delete(key)
        with self.bucket.reporting("delete from"), suppress(FileNotFoundError):
            self.bucket.s3.delete(key)

    def check_writable(self) -> None:
        probe = aside("probe")
        self.bucket.write(probe, b"probe")
        self.remove(probe)
