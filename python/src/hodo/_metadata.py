"""Facts about the run."""

from __future__ import annotations

import numbers
from ctypes import c_char_p, c_double, c_int64

from ._library import bind, encode

_set_text = bind("set_metadata", None, c_char_p, c_char_p)
_set_int = bind("set_metadata_int", None, c_char_p, c_int64)
_set_double = bind("set_metadata_double", None, c_char_p, c_double)


def set_metadata(name: str, value: object) -> None:
    """Records a fact about the run, such as its problem size. The latest value of a name stands.

    A float or a 64-bit integer stays a number; anything else is recorded as its `str`.
    """
    if isinstance(value, numbers.Integral):
        if not isinstance(value, bool) and -(2**63) <= int(value) < 2**63:
            _set_int(encode(name), int(value))
            return
    elif isinstance(value, numbers.Real):
        _set_double(encode(name), float(value))
        return
    _set_text(encode(name), encode(str(value)))
