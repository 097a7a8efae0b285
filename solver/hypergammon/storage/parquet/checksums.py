"""The files of an export, and the list of their checksums that `sha256sum -c` reads."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Mapping

from hypergammon.storage.files import Files
from hypergammon.storage.files.protocol import BLOCK_BYTES

CARD = ".md"
CHECKSUMS = ".sha256"
"""The endings that the card and the checksum file add to the name of the Parquet file or folder."""

TITLE = "# Hypergammon solved: "
"""How a card's text begins."""

PART = re.compile(r"part-\d{5}\.parquet")

_TEXT_BYTES = 1 << 22
_LINE = re.compile(r"\s*\\?([0-9a-f]{64})\s+\*?(.+?)\s*", re.IGNORECASE)


def is_card(text: str) -> bool:
    """Whether this is the card of any release. The first ones had no front matter."""
    return re.sub(r"\A---\r?\n.{0,2000}?\n---\s*", "", text, flags=re.DOTALL).startswith(TITLE)


def part_name(number: int) -> str:
    return f"part-{number:05}.parquet"


def file_sha256(files: Files, key: str) -> str:
    digest = hashlib.sha256()
    with files.reading(key) as file:
        while block := file.read(BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()


def read_text(files: Files, key: str) -> str:
    """A card or checksum file, cut off at far more than any of ours holds; empty if there is none."""
    if files.kind(key) != "file":
        return ""
    with files.reading(key) as file:
        return file.read(_TEXT_BYTES).decode("utf-8-sig", "replace")


def format_checksums(digests: Mapping[str, str]) -> str:
    return "".join(f"{digest}  {key}\n" for key, digest in digests.items())


def parse_checksums(text: str) -> dict[str, str]:
    """The digest of each file that is listed. As in `sha256sum`, other lines are passed over."""
    lines = (_LINE.fullmatch(line) for line in text.splitlines() if len(line) < 1000)
    return {line[2]: line[1].lower() for line in lines if line}
