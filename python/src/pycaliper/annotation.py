"""An attribute that its first value creates."""

from __future__ import annotations

from hodo._library import encode

from . import _values
from ._values import Typed, Value, typed
from .types import CALI_ATTR_DEFAULT, CALI_TYPE_STRING, CALI_TYPE_USR, AttrType


def _argument(value: Value | None, data: str | bytes | None) -> Typed:
    if data is None:
        return typed(value)
    if not isinstance(value, AttrType):
        raise TypeError("the first of two arguments must be a CALI_TYPE_* value")
    given = Typed(value, encode(data))
    if value not in (CALI_TYPE_STRING, CALI_TYPE_USR) and len(given.data) not in (1, 2, 4, 8):
        raise ValueError(f"{len(given.data)} bytes do not make a {value.name}")
    return given


class Annotation:
    """`begin` and `set` take a value, or a type and its raw bytes, and return the annotation."""

    def __init__(self, name: str, opt: int = CALI_ATTR_DEFAULT) -> None:
        self._name = encode(name)
        self._properties = opt

    def begin(self, value: Value | None = None, data: str | bytes | None = None) -> Annotation:
        """Adds a value; with none, true."""
        _argument(value, data).give_named(_values.begin, self._name, self._properties)
        return self

    def set(self, value: Value, data: str | bytes | None = None) -> Annotation:
        """Replaces the latest value."""
        _argument(value, data).give_named(_values.replace, self._name, self._properties)
        return self

    def end(self) -> None:
        """Removes the latest value."""
        _values.end_named(self._name)
