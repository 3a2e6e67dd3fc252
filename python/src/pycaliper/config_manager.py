"""Measurements that the program itself configures, starts and writes."""

from __future__ import annotations

import ctypes
import json
import os
import weakref
from collections.abc import Mapping
from ctypes import POINTER, c_bool, c_char_p, c_int, c_long, c_size_t, c_void_p
from typing import Any, Callable

from hodo._library import bind, decode, encode


class _Capsule(ctypes.Structure):
    _fields_ = (("address", c_void_p), ("destructor", c_int))


class _Text(ctypes.Structure):
    """cali_SHROUD_array, through which C returns a string."""

    _fields_ = (
        ("owner", _Capsule),
        ("start", c_void_p),
        ("type", c_int),
        ("length", c_size_t),
        ("elements", c_size_t),
        ("rank", c_int),
        ("extents", c_long * 7),
    )


def _method(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    return bind(f"cali_ConfigManager_{name}", result, POINTER(_Capsule), *parameters)


def _text_method(name: str, *parameters: Any) -> Callable[..., str]:
    method = _method(f"{name}_bufferify", None, *parameters, POINTER(_Text))

    def call(*arguments: Any) -> str:
        text = _Text()
        method(*arguments, text)
        try:
            return decode(ctypes.string_at(text.start, text.length))
        finally:
            _release(text.owner)

    return call


_release = bind("cali_SHROUD_memory_destructor", None, POINTER(_Capsule))
_new = _method("new", c_void_p)
_delete = _method("delete", None)
_add = _method("add", None, c_char_p)
_load = _method("load", None, c_char_p)
_add_config_spec = _method("add_config_spec", None, c_char_p)
_add_option_spec = _method("add_option_spec", None, c_char_p)
_set_default = _method("set_default_parameter", None, c_char_p, c_char_p)
_set_default_for_config = _method("set_default_parameter_for_config", None, c_char_p, c_char_p, c_char_p)
_error = _method("error", c_bool)
_start = _method("start", None)
_stop = _method("stop", None)
_flush = _method("flush", None)
_error_msg = _text_method("error_msg")
_check = _text_method("check", c_char_p, c_bool)
_available = _text_method("available_config_specs")
_documentation = _text_method("documentation", c_char_p)


def _json(spec: str | Mapping[str, Any]) -> bytes:
    return encode(json.dumps(dict(spec), ensure_ascii=False) if isinstance(spec, Mapping) else spec)


class ConfigManager:
    """Runs the recipes that config strings name, such as "runtime-report". It writes only at `flush`."""

    def __init__(self, config: str = "") -> None:
        self._handle = _Capsule()
        _new(self._handle)
        # Not at exit, when other exit handlers may still want to flush.
        weakref.finalize(self, _delete, self._handle).atexit = False
        if config:
            self.add(config)

    def __repr__(self) -> str:
        """The error message, as in Caliper."""
        return self.error_msg()

    def add(self, config: str) -> None:
        """Adds recipes. A mistake shows in `error`."""
        _add(self._handle, encode(config))

    def check(self, config: str) -> None:
        """Raises RuntimeError if the config string has a mistake."""
        if message := _check(self._handle, encode(config), False):
            raise RuntimeError(message)

    def error(self) -> bool:
        return bool(_error(self._handle))

    def error_msg(self) -> str:
        return _error_msg(self._handle)

    def load(self, path: str | os.PathLike[str]) -> None:
        """Reads recipes and options from a JSON file."""
        _load(self._handle, os.fsencode(path))

    def add_config_spec(self, spec: str | Mapping[str, Any]) -> None:
        """Defines a recipe."""
        _add_config_spec(self._handle, _json(spec))

    def add_option_spec(self, spec: str | Mapping[str, Any]) -> None:
        """Defines an option."""
        _add_option_spec(self._handle, _json(spec))

    def set_default_parameter(self, option: str, value: str) -> None:
        """Gives an option's default in the recipes that are added later."""
        _set_default(self._handle, encode(option), encode(value))

    def set_default_parameter_for_config(self, recipe: str, option: str, value: str) -> None:
        """The same, for one recipe."""
        _set_default_for_config(self._handle, encode(recipe), encode(option), encode(value))

    def start(self) -> None:
        _start(self._handle)

    def stop(self) -> None:
        _stop(self._handle)

    def flush(self) -> None:
        """Writes all that was measured so far."""
        _flush(self._handle)

    def available_config_specs(self) -> list[str]:
        """The names of the recipes."""
        return _available(self._handle).split("\0")[:-1]

    def get_documentation_for_spec(self, recipe: str) -> str:
        return _documentation(self._handle, encode(recipe))

    @staticmethod
    def get_config_docstrings() -> list[str]:
        """The documentation of each built-in recipe."""
        manager = ConfigManager()
        return [manager.get_documentation_for_spec(recipe) for recipe in manager.available_config_specs()]
