"""Compiles hot loops with numba, and keeps the machine code between runs."""

import hashlib
import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCE_ROOT = Path(__file__).parents[2]
_CACHE_ROOT = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("markovsite") / "kernels")
_IMPORT = re.compile(r"^from (models_app\.compute[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)

# Enough to vectorise sums. Plain fastmath=True would also assume that no value is infinite or NaN.
_REORDERING = {"reassoc", "contract", "nsz", "arcp"}


def kernel(function: Function) -> Function:
    """Compile with the arithmetic exactly as written."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """Compile with freedom to reorder arithmetic, so that sums run in SIMD lanes."""
    return _compile(function, fastmath=_REORDERING)


def bare_kernel(function: Function) -> Function:
    """A vector kernel that allocates nothing, so that it can slice and pass arrays without counting references."""
    return _compile(function, fastmath=_REORDERING, _nrt=False)


def inline_kernel(function: Function) -> Function:
    """Compile into each kernel that calls it, under that kernel's arithmetic."""
    return _compile(function, inline="always")


def _compile(function: Function, **options: Any) -> Function:
    # numba checks only a kernel's own file for changes, so the folder is named after every file that it may call.
    digest = hashlib.sha256()
    for path in sorted(_sources(Path(function.__code__.co_filename))):
        digest.update(_read(path).encode())
    numba.config.CACHE_DIR = str(_CACHE_ROOT / digest.hexdigest()[:16])
    return cast(Function, numba.njit(nogil=True, cache=True, error_model="numpy", **options)(function))


@cache
def _read(path: Path) -> str:
    return path.read_text("utf-8")


@cache
def _sources(path: Path) -> frozenset[Path]:
    """The file, and all that it imports from this package, directly or not."""
    found = {path}
    for package, names in _IMPORT.findall(_read(path)):
        for module in (package, *(f"{package}.{name}" for name in re.findall(r"\w+", names))):
            imported = _SOURCE_ROOT / f"{module.replace('.', '/')}.py"
            if imported.is_file():
                found |= _sources(imported)
    return frozenset(found)
