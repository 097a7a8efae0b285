"""Somewhere for numba to keep compiled kernels. With nowhere, it would refuse to define them."""

from __future__ import annotations

import atexit
import logging
import shutil
import tempfile

import numba

from hypergammon.errors import HypergammonError

log = logging.getLogger("hypergammon")


def _nothing() -> None:
    """Never compiled: it asks numba whether it can cache a function of this folder."""


def ensure_cache_folder() -> None:
    try:
        numba.njit(cache=True)(_nothing)
    except RuntimeError:
        try:  # It is private and short-lived, because numba runs whatever it finds there.
            numba.config.CACHE_DIR = folder = tempfile.mkdtemp(prefix="hypergammon-kernels-")
        except OSError:
            raise HypergammonError(
                "there is nowhere for temporary files. Set TMPDIR to a writable folder."
            ) from None
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        log.info("compiled kernels cannot be kept. Set NUMBA_CACHE_DIR to a writable folder to start sooner.")
