"""Regions, attributes and run metadata."""

from __future__ import annotations

from ctypes import c_char_p, c_int, c_uint64

from hodo._library import bind, decode, encode

from . import _values
from ._values import Value, typed
from .types import (
    CALI_ATTR_DEFAULT,
    CALI_ATTR_GLOBAL,
    CALI_ATTR_SKIP_EVENTS,
    CALI_ATTR_UNALIGNED,
    AttrProperties,
    AttrType,
)

_begin_region = bind("cali_begin_region", None, c_char_p)
_end_region = bind("cali_end_region", None, c_char_p)
_begin_phase = bind("cali_begin_phase", None, c_char_p)
_end_phase = bind("cali_end_phase", None, c_char_p)
_begin_comm_region = bind("cali_begin_comm_region", None, c_char_p)
_end_comm_region = bind("cali_end_comm_region", None, c_char_p)
_find_attribute = bind("cali_find_attribute", c_uint64, c_char_p)
_attribute_name = bind("cali_attribute_name", c_char_p, c_uint64)
_attribute_type = bind("cali_attribute_type", c_int, c_uint64)
_attribute_properties = bind("cali_attribute_properties", c_int, c_uint64)


def begin_region(name: str) -> None:
    """Begins a region on the calling thread's path."""
    _begin_region(encode(name))


def end_region(name: str) -> None:
    """Ends the innermost region, which must have this name."""
    _end_region(encode(name))


def begin_phase(name: str) -> None:
    """Begins a large stage of the program: a region of level 4."""
    _begin_phase(encode(name))


def end_phase(name: str) -> None:
    _end_phase(encode(name))


def begin_comm_region(name: str) -> None:
    """Begins a stretch of communication: a region of level 1."""
    _begin_comm_region(encode(name))


def end_comm_region(name: str) -> None:
    _end_comm_region(encode(name))


def begin_byname(name: str, value: Value | None = None) -> None:
    """Adds a value to an attribute. The first value creates it and fixes its type."""
    typed(value).give_named(_values.begin, encode(name), CALI_ATTR_DEFAULT)


def set_byname(name: str, value: Value) -> None:
    """Replaces the attribute's latest value."""
    typed(value).give_named(_values.replace, encode(name), CALI_ATTR_UNALIGNED)


def end_byname(name: str) -> None:
    """Removes the attribute's latest value."""
    _values.end_named(encode(name))


def set_global_byname(name: str, value: Value) -> None:
    """Records a fact about the run."""
    typed(value).give_named(_values.replace, encode(name), CALI_ATTR_GLOBAL | CALI_ATTR_SKIP_EVENTS)


class Attribute:
    """A name for values. If the name exists, this is that attribute unchanged."""

    def __init__(self, name: str, type: AttrType, opt: int = CALI_ATTR_DEFAULT) -> None:
        self._id: int = _values.create_attribute(encode(name), type, opt)
        if self._id == _values.INVALID_ID:
            raise RuntimeError(f"cannot create the attribute {name!r} with type {type!r}")

    @staticmethod
    def find_attribute(name: str) -> Attribute:
        found = _find_attribute(encode(name))
        if found == _values.INVALID_ID:
            raise RuntimeError(f"there is no attribute {name!r}")
        return Attribute(name, _attribute_type(found))

    @property
    def name(self) -> str:
        return decode(_attribute_name(self._id))

    @property
    def type(self) -> AttrType:
        return AttrType(_attribute_type(self._id))

    @property
    def properties(self) -> AttrProperties:
        return AttrProperties(_attribute_properties(self._id))

    def begin(self, value: Value | None = None) -> None:
        """Adds a value; with none, true."""
        typed(value).give(_values.begin, self._id)

    def set(self, value: Value) -> None:
        """Replaces the latest value."""
        typed(value).give(_values.replace, self._id)

    def end(self) -> None:
        """Removes the latest value."""
        _values.end(self._id)
