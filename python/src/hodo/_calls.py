"""Records Python's calls as regions. libhodo handles each call; this module says once what a function is."""

from __future__ import annotations

import atexit
import ctypes
import re
import site
import sys
import sysconfig
import threading
from ctypes import c_bool, c_int, c_void_p, py_object
from dataclasses import dataclass, field
from pathlib import PurePath
from types import BuiltinFunctionType, FrameType

from ._library import bind, encode

_OWN_PACKAGES = ("hodo", "pycaliper")
_CHOSEN, _LIBRARY, _LEFT_OUT = b"c", b"l", b""

_IS_PUBLIC = sys.version_info >= (3, 12)
_INTERPRETER = (
    "PyUnstable_Eval_RequestCodeExtraIndex" if _IS_PUBLIC else "_PyEval_RequestCodeExtraIndex",
    "PyUnstable_Code_GetExtra" if _IS_PUBLIC else "_PyCode_GetExtra",
    "PyUnstable_Code_SetExtra" if _IS_PUBLIC else "_PyCode_SetExtra",
    "PyFrame_GetCode",
    "PyObject_CallMethod",
    "PyBytes_AsString",
    "Py_DecRef",
)


@dataclass
class Choice:
    """Which calls to record. An empty list of patterns to include stands for the program's own code."""

    include: list[re.Pattern[str]] = field(default_factory=list)
    exclude: list[re.Pattern[str]] = field(default_factory=list)
    include_module: list[re.Pattern[str]] = field(default_factory=list)
    exclude_module: list[re.Pattern[str]] = field(default_factory=list)
    c_calls: bool = False
    locations: bool = False


def _matches(patterns: list[re.Pattern[str]], *texts: str) -> bool:
    return any(pattern.search(text) for pattern in patterns for text in texts)


class Profiler:
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        folders = [*site.getsitepackages(), site.getusersitepackages(), *map(sysconfig.get_path, ["stdlib", "platlib"])]
        self._libraries = ("<frozen ", *(f"{folder}/" for folder in folders))
        name = "python_any_event" if choice.c_calls else "python_event"
        self._event = bind(name, c_int, py_object, py_object, c_int, c_void_p)
        self._set_profile = ctypes.PYFUNCTYPE(None, c_void_p, py_object)(("PyEval_SetProfile", ctypes.pythonapi))
        self.found_any = False

    def start(self) -> None:
        """Records this thread's calls, and those of the threads that `threading` starts from now on."""
        if not getattr(sys, "_is_gil_enabled", lambda: True)():
            raise RuntimeError("recording calls needs the global interpreter lock: run `python -X gil=1 -m hodo`")
        functions = [ctypes.cast(ctypes.pythonapi[name], c_void_p) for name in _INTERPRETER]
        if not bind("python_prepare", c_bool, c_void_p)((c_void_p * len(functions))(*functions)):
            raise RuntimeError("the interpreter has no room for another tool")
        # It is the last to run, and after it the interpreter takes its modules apart.
        atexit.register(sys.setprofile, None)
        threading.setprofile(self)
        self._set_profile(self._event, self)

    def __call__(self, frame: FrameType, event: str, _: object) -> None:
        """Hands over to libhodo, in a new thread or after `sys.setprofile(sys.getprofile())`."""
        self._set_profile(self._event, self)
        if event in ("call", "return"):
            self._event(self, frame, 0 if event == "call" else 3, None)

    def describe_frame(self, frame: FrameType) -> bytes:
        code, module = frame.f_code, str(frame.f_globals.get("__name__"))
        name = getattr(code, "co_qualname", code.co_name)
        file = PurePath(code.co_filename).name
        is_library = module != "__main__" and code.co_filename.startswith(self._libraries)
        if name == "<module>":
            name = file if module == "__main__" or code.co_filename.startswith("<") else module
        elif code.co_filename.startswith("<frozen importlib."):
            if name != "_find_and_load":
                return _LEFT_OUT
            name = "import"
        elif is_library:
            name = f"{module}.{name}"
        location = f" ({file}:{code.co_firstlineno})" if self._choice.locations else ""
        return self._judge(name, module, code.co_filename, is_library=is_library, location=location)

    def describe_builtin(self, function: BuiltinFunctionType) -> bytes:
        module = function.__module__ or type(function.__self__).__module__
        is_plain = function.__module__ in (None, "builtins")
        name = function.__qualname__ if is_plain else f"{module}.{function.__qualname__}"
        return self._judge(name, module, "", is_library=True, location="")

    def _judge(self, name: str, module: str, file: str, *, is_library: bool, location: str) -> bytes:
        choice = self._choice
        if (
            module.partition(".")[0] in _OWN_PACKAGES
            or _matches(choice.exclude, name)
            or _matches(choice.exclude_module, module, file)
            or (choice.include and not _matches(choice.include, name))
            or (choice.include_module and not _matches(choice.include_module, module, file))
        ):
            return _LEFT_OUT
        self.found_any = True
        is_named = choice.include or choice.include_module
        return (_CHOSEN if is_named or not is_library else _LIBRARY) + encode(name + location)
