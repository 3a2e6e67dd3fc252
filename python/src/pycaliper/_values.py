"""Hands Python values to attributes."""

from __future__ import annotations

import ctypes
import numbers
import struct
from ctypes import c_char_p, c_int, c_size_t, c_uint64
from typing import Any, Callable, NamedTuple, Union

from hodo._library import bind, encode

from .types import CALI_TYPE_BOOL, CALI_TYPE_DOUBLE, CALI_TYPE_INT, CALI_TYPE_STRING, CALI_TYPE_UINT, AttrType

Value = Union[int, float, str, bytes]

INVALID_ID = 2**64 - 1


class _Variant(ctypes.Structure):
    _fields_ = (("type_and_size", c_uint64), ("value", c_uint64))


_make_variant = bind("cali_make_variant", _Variant, c_int, c_char_p, c_size_t)
create_attribute = bind("cali_create_attribute", c_uint64, c_char_p, c_int, c_int)
begin = bind("cali_ext_begin", None, c_uint64, _Variant)
replace = bind("cali_ext_set", None, c_uint64, _Variant)
end = bind("cali_end", None, c_uint64)
end_named = bind("cali_end_byname", None, c_char_p)

Change = Callable[[int, _Variant], Any]


class Typed(NamedTuple):
    """A value as C sees it."""

    type: AttrType
    data: bytes

    def give(self, change: Change, attribute: int) -> None:
        """`change` is `begin` or `replace`."""
        change(attribute, _make_variant(self.type, self.data, len(self.data)))

    def give_named(self, change: Change, name: bytes, properties: int) -> None:
        """If the attribute is new, it gets this value's type and `properties`."""
        self.give(change, create_attribute(name, self.type, properties))


def typed(value: Value | None) -> Typed:
    """No value means true, as in Caliper's C++."""
    if value is None:
        return Typed(CALI_TYPE_BOOL, b"\1")
    if isinstance(value, (str, bytes)):
        return Typed(CALI_TYPE_STRING, encode(value))
    if isinstance(value, (int, numbers.Integral)):
        if -(2**63) <= value < 2**63:
            return Typed(CALI_TYPE_INT, struct.pack("q", value))
        if 0 <= value < 2**64:
            return Typed(CALI_TYPE_UINT, struct.pack("Q", value))
    if isinstance(value, (float, numbers.Real)):
        return Typed(CALI_TYPE_DOUBLE, struct.pack("d", value))
    raise TypeError(f"expected a number, str or bytes, not {type(value).__name__}")
