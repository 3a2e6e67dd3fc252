"""The decorator."""

from __future__ import annotations

import functools
from typing import Any, Callable, cast

from hodo._region import Function

from .instrumentation import begin_comm_region, begin_phase, begin_region, end_comm_region, end_phase, end_region

_KINDS = {
    "region": (begin_region, end_region),
    "phase": (begin_phase, end_phase),
    "comm_region": (begin_comm_region, end_comm_region),
}


def annotate_function(name: str | None = None, annotation_type: str = "region") -> Callable[[Function], Function]:
    """Makes each call a region, phase or comm_region, with this name or the function's. An exception ends it too."""
    if annotation_type not in _KINDS:
        raise ValueError(f"annotation_type is {annotation_type!r}, but must be one of {', '.join(_KINDS)}")
    begin, end = _KINDS[annotation_type]

    def decorate(function: Function) -> Function:
        label = name or function.__name__

        @functools.wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Any:
            begin(label)
            try:
                return function(*arguments, **keywords)
            finally:
                end(label)

        return cast(Function, call)

    return decorate
