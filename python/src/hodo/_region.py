"""Regions as context managers and decorators."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Generator
from ctypes import c_char_p
from typing import Any, Callable, TypeVar, cast, overload

from ._library import bind, encode

Function = TypeVar("Function", bound=Callable[..., Any])

_begin = bind("begin", None, c_char_p)
_end = bind("end", None, c_char_p)


def begin(name: str) -> None:
    """Begins a visit to a region of the calling thread."""
    _begin(encode(name))


def end(name: str) -> None:
    """Ends the visit to the innermost region, which must have this name."""
    _end(encode(name))


class Region:
    """A named region. It holds no state, so threads and recursive calls can share one."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = encode(name)

    def __enter__(self) -> None:
        _begin(self._name)

    def __exit__(self, *exception: object) -> None:
        _end(self._name)

    def __call__(self, function: Function) -> Function:
        """Makes each call a visit. For a generator or coroutine, each stretch that it runs is one."""
        name = self._name

        def call(*arguments: Any, **keywords: Any) -> Any:
            _begin(name)
            try:
                return function(*arguments, **keywords)
            finally:
                _end(name)

        def generate(*arguments: Any, **keywords: Any) -> Any:
            return (yield from self._drive(function(*arguments, **keywords)))

        async def run(*arguments: Any, **keywords: Any) -> Any:
            return await self._drive(function(*arguments, **keywords))

        if inspect.isasyncgenfunction(function):
            raise TypeError("a region cannot decorate an asynchronous generator; use `with` between its awaits")
        wrapper = call
        if inspect.isgeneratorfunction(function):
            wrapper = generate
        elif inspect.iscoroutinefunction(function):
            wrapper = run
        return cast(Function, functools.wraps(function)(wrapper))

    @types.coroutine
    def _drive(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """Like `yield from`, but leaves the region while `steps` is suspended, when other code has the thread."""
        resume: Callable[[Any], Any] = steps.send
        given: Any = None
        while True:
            try:
                with self:
                    product = resume(given)
            except StopIteration as stop:
                return stop.value
            try:
                resume, given = steps.send, (yield product)
            except BaseException as error:  # noqa: BLE001  # it is passed on
                resume, given = steps.throw, error


@overload
def region(name: str, /) -> Region: ...
@overload
def region(function: Function, /) -> Function: ...
def region(subject: str | Function, /) -> Region | Function:
    """A region: `with region("solve"):`, `@region("solve")`, or `@region` to use the function's qualified name."""
    if callable(subject):
        return Region(getattr(subject, "__qualname__", type(subject).__qualname__))(subject)
    return Region(subject)
