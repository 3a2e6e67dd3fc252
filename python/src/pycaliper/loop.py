"""Loops with numbered iterations."""

from ctypes import c_char_p, c_int, c_uint64

from hodo._library import bind, encode

from . import _values

_begin_loop = bind("cali_ext_begin_loop", c_uint64, c_char_p)
_end_loop = bind("cali_ext_end_loop", None)
_begin_int = bind("cali_begin_int", None, c_uint64, c_int)


class Loop:
    """A loop on the call path. It begins as it is made."""

    def __init__(self, name: str) -> None:
        self._iteration: int = _begin_loop(encode(name))

    def start_iteration(self, number: int) -> None:
        _begin_int(self._iteration, number)

    def end_iteration(self) -> None:
        _values.end(self._iteration)

    def end(self) -> None:
        _end_loop()
