"""Compiled code: arrays in, arrays out, no I/O. numba caches by file, so each kernel is whole in one."""

from hypergammon.kernels.cache_folder import ensure_cache_folder

ensure_cache_folder()
