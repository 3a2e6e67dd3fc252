"""Finds libhodo, and binds its functions."""

from __future__ import annotations

import contextlib
import ctypes
import os
from pathlib import Path
from typing import Any, Callable

SONAME = "libhodo.so.1"


def _load() -> ctypes.PyDLL:
    """Prefers a copy that is already loaded, so that Python and compiled code share one call path.

    A PyDLL keeps the interpreter's lock during calls: they are shorter than handing it over would be.
    """
    with contextlib.suppress(OSError):
        return ctypes.PyDLL(SONAME, mode=os.RTLD_NOLOAD)
    bundled = Path(__file__).with_name(SONAME)
    path = os.environ.get("HODO_LIBRARY") or (str(bundled) if bundled.exists() else SONAME)
    try:
        return ctypes.PyDLL(path)
    except OSError as error:
        raise ImportError(f"cannot load hodo's library ({error}); set HODO_LIBRARY to the path of {SONAME}") from error


_library = _load()


def bind(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    """The C function hodo_NAME, with these ctypes types."""
    try:
        function = _library[f"hodo_{name}"]
    except AttributeError as error:
        raise ImportError(f"hodo's library is older than this package: {error}") from error
    function.restype = result
    function.argtypes = parameters
    return function


def encode(text: str | bytes) -> bytes:
    """Text for C. File names that are not UTF-8 keep their bytes."""
    if isinstance(text, str):
        return text.encode("utf-8", "surrogateescape")
    if isinstance(text, bytes):
        return text
    raise TypeError(f"expected str or bytes, not {type(text).__name__}")


def decode(text: bytes) -> str:
    return text.decode("utf-8", "surrogateescape")
