"""Caliper's Python interface, as hodo offers it."""

from __future__ import annotations

from collections.abc import Mapping
from ctypes import c_char_p, c_int

from hodo._library import bind, decode, encode

from . import annotation, config_manager, high_level, instrumentation, loop, types
from .high_level import annotate_function

__all__ = [
    "annotate_function",
    "annotation",
    "config_manager",
    "config_preset",
    "high_level",
    "init",
    "instrumentation",
    "is_initialized",
    "loop",
    "types",
]

__version__ = decode(bind("cali_caliper_version", c_char_p)())

_preset = bind("cali_config_preset", None, c_char_p, c_char_p)
_init = bind("cali_init", None)
_is_initialized = bind("cali_is_initialized", c_int)

bind("caliper_loaded", None)()


def config_preset(settings: Mapping[str, str]) -> None:
    """Gives defaults for CALI_* variables. They count only before the first annotation."""
    for key, value in settings.items():
        _preset(encode(key), encode(value))


def init() -> None:
    """Reads the configuration now, rather than at the first annotation."""
    _init()


def is_initialized() -> bool:
    """Whether the configuration has been read."""
    return bool(_is_initialized())
