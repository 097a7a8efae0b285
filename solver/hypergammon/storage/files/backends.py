"""Which kind of location a path or URL is."""

from __future__ import annotations

import os
from functools import lru_cache

from hypergammon.errors import InputError
from hypergammon.storage.files.folder import Folder
from hypergammon.storage.files.protocol import Files, Location


def open_files(location: Location) -> Files:
    """The files at a path or a URL. Nothing is read yet, and nothing need be there."""
    text = os.fspath(location)
    if text.lower().startswith("s3://"):
        return _bucket(text.rstrip("/"), tuple(each for each in os.environ.items() if each[0][:4] == "AWS_"))
    if text.strip().lower().startswith(("http://", "https://")):
        from hypergammon.storage.files.site import Site  # Late, so that a local look-up starts sooner.

        return Site(text.strip())
    if "://" in text:
        raise InputError(
            f"{text.split('://')[0]}:// is not supported: give a path or an s3:// URL, or for reading https://."
        )
    if not text.strip():
        raise InputError("the path is empty.")
    return Folder(text)


@lru_cache(maxsize=8)
def _bucket(url: str, settings: object) -> Files:
    """One client, with its open connections, for each URL and set of `AWS_*` settings."""
    from hypergammon.storage.files.bucket import Bucket  # Late, so that a local look-up starts sooner.

    return Bucket(url)
