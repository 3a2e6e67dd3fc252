"""Region annotations for hodo. Nothing is measured unless the program runs under `hodo run` or has HODO_OUTPUT set."""

from ctypes import c_char_p

from ._library import bind, decode
from ._metadata import set_metadata
from ._region import Region, begin, end, region

__all__ = ["Region", "begin", "end", "region", "set_metadata"]

__version__ = decode(bind("version", c_char_p)())
