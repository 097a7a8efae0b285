"""The members of a zip, each by one range of the file. No size that the zip claims is trusted."""

from __future__ import annotations

import io
import struct
import zipfile
import zlib

import numpy as np

from hypergammon.errors import DamagedError
from hypergammon.storage.files import Bytes, Files
from hypergammon.storage.files.ranges import read_range

MAGIC = b"PK\x03\x04"
MOST_BYTES = 32_000_000
"""The most that one member may hold. The largest of ours, the `zarr.json` of a long match, has a few MB."""

_HEADER = struct.Struct("<4s22xHH")
"""The start of a member: `MAGIC`, and the lengths of the name and extra field before its data."""


class Archive:
    def __init__(self, files: Files, key: str) -> None:
        self._files, self._key = files, key
        with files.reading(key) as file:
            self._size = file.seek(0, io.SEEK_END)
            try:
                members = zipfile.ZipFile(file).infolist()
            except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError, OverflowError):
                raise self._damaged("it is cut short, or the list of files at its end was changed") from None
        for member in members:
            if (claimed := max(member.file_size, member.compress_size)) > MOST_BYTES:
                raise DamagedError(
                    f"{files.name} is damaged, or is not a compact file: {member.filename[:60]!r} claims "
                    f"{claimed:,} bytes, and the limit is {MOST_BYTES:,}."
                )
        self._members = {member.filename: member for member in members}

    def _damaged(self, fault: str) -> DamagedError:
        return DamagedError(f"{self._files.name} is damaged: {fault}.")

    def _packed(self, member: zipfile.ZipInfo) -> bytes:
        start, expected = member.header_offset, _HEADER.size + len(member.filename)
        data = read_range(self._files, self._key, self._size, start, expected + member.compress_size)
        magic, *lengths = _HEADER.unpack_from(data)
        if magic != MAGIC:
            raise self._damaged(f"{member.filename} is not where its list of files says")
        if (header := _HEADER.size + sum(lengths)) == expected:
            return data[header:]
        return read_range(self._files, self._key, self._size, start + header, member.compress_size)

    def read(self, key: str) -> Bytes | None:
        """As `Files.read`. A member is stored, or is deflated if another program packed the files again."""
        if (member := self._members.get(key)) is None:
            return None
        data = self._packed(member)
        if member.compress_type == zipfile.ZIP_DEFLATED:
            try:
                data = zlib.decompressobj(-zlib.MAX_WBITS).decompress(data, member.file_size + 1)
            except zlib.error:
                raise self._damaged(f"{key} cannot be unpacked") from None
        if (len(data), zlib.crc32(data)) != (member.file_size, member.CRC):
            raise self._damaged(f"{key} does not match its checksum")
        return np.frombuffer(data, np.uint8)
