"""`python -m hodo`: runs a program as `python` would, with its calls recorded."""

from __future__ import annotations

import argparse
import atexit
import builtins
import os
import re
import runpy
import shutil
import sys
import types
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import NoReturn

from ._calls import Choice, Profiler


def _pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text)
    except re.error as error:
        raise argparse.ArgumentTypeError(f"{text!r} is no regular expression: {error}") from error


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m hodo",
        usage="%(prog)s [OPTIONS] (SCRIPT | -m MODULE | -c CODE) [ARGUMENTS...]",
        description="Records a Python program's calls as regions, beside samples of its native code. By default: the "
        "program's own functions, and the calls that they make into the standard library and installed packages.",
        epilog="For hodo's other options, run it under hodo: hodo run --trace -- python -m hodo script.py",
        allow_abbrev=False,
    )
    parser.add_argument("-o", "--output", metavar="REC", help="the recording (default: SCRIPT.hodo)")
    for flags, text in [
        (("-I", "--include"), "record only the functions that match, those inside libraries too"),
        (("-E", "--exclude"), "leave out the functions that match"),
        (("-MI", "--include-module"), "record only the functions of the modules whose name or file matches"),
        (("-ME", "--exclude-module"), "leave out the functions of those modules"),
    ]:
        parser.add_argument(*flags, metavar="REGEX", type=_pattern, action="append", default=[], help=text)
    parser.add_argument("--c-calls", action="store_true", help="record calls of built-in functions too")
    parser.add_argument("--locations", action="store_true", help="add the file and line to each name")
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module")
    parser.add_argument("-c", dest="code", nargs=argparse.REMAINDER, help="run this code")
    parser.add_argument("script", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def _start_again(recording: str) -> NoReturn:
    """libhodo reads its settings when it loads, which `import hodo` has done already."""
    arguments = getattr(sys, "orig_argv", ["python", "-m", "hodo", *sys.argv[1:]])[1:]
    if hodo := shutil.which("hodo"):
        os.execv(hodo, [hodo, "run", f"--output={recording}", "--", sys.executable, *arguments])
    print(f"hodo: recording in {recording!r}; the hodo command, which is not on PATH, reports on it", file=sys.stderr)
    sys.stderr.flush()
    os.execve(sys.executable, [sys.executable, *arguments], {**os.environ, "HODO_OUTPUT": recording})


def _execute(source: str | bytes, file: str, **variables: object) -> None:
    """Unlike runpy's, this `__main__` stays for the threads and exit handlers that outlive its code."""
    module = types.ModuleType("__main__")
    vars(module).update(variables, __builtins__=builtins)
    sys.modules["__main__"] = module
    exec(compile(source, file, "exec", dont_inherit=True), vars(module))  # noqa: S102  # it is the user's program


def _run(options: argparse.Namespace, program: str) -> None:
    # `python -m hodo` has put the working directory first, unless it was told not to.
    search_first = sys.path[:0] if sys.flags.isolated or getattr(sys.flags, "safe_path", False) else sys.path[:1]
    if options.module:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    elif options.code:
        sys.argv[0] = "-c"
        sys.path[: len(search_first)] = ["" for _ in search_first]
        _execute(program, "<string>")
    elif Path(program).is_dir() or program.endswith((".pyc", ".pyz", ".zip")):
        del sys.path[: len(search_first)]
        runpy.run_path(program, run_name="__main__")
    else:
        file = Path(program).absolute()
        sys.path[: len(search_first)] = [str(file.resolve().parent) for _ in search_first]
        loader = SourceFileLoader("__main__", str(file))
        _execute(file.read_bytes(), str(file), __file__=str(file), __loader__=loader, __cached__=None)


def _hide_own_frames() -> None:
    """For the exception that is leaving. The interpreter must see it: only so does Ctrl-C end it by the signal."""
    show = sys.excepthook

    def is_own(trace: types.TracebackType) -> bool:
        names = trace.tb_frame.f_globals
        return names.get("__package__") == __package__ or names.get("__name__") == "runpy"

    def hook(kind: type[BaseException], error: BaseException, trace: types.TracebackType | None) -> None:
        sys.excepthook = show
        while trace and is_own(trace):
            trace = trace.tb_next
        show(kind, error.with_traceback(trace), trace)

    sys.excepthook = hook


def main() -> None:
    parser = _parser()
    options = parser.parse_args()
    script = (
        options.script[1:] if options.script[:1] == ["--"] and not (options.module or options.code) else options.script
    )
    # argparse ends the words of -m and -c at a `--`.
    words = [*(options.module or options.code or []), *script]
    if not words:
        parser.error("name a script, a module or some code")
    if not (options.module or options.code or Path(words[0]).exists()):
        parser.error(f"there is no file {words[0]!r}")

    recording = os.environ.get("HODO_OUTPUT")
    if not recording:
        _start_again(options.output or f"{'python' if options.code else Path(words[0]).stem}.hodo")
    if options.output and Path(options.output).resolve() != Path(recording).resolve():
        parser.error(f"this run is recorded in {recording!r} already, so -o cannot name another place")

    profiler = Profiler(Choice(**{name: getattr(options, name) for name in Choice.__dataclass_fields__}))
    atexit.register(lambda: profiler.found_any or print("hodo: the filters chose no function", file=sys.stderr))
    sys.argv = words
    try:
        profiler.start()
    except RuntimeError as error:
        parser.exit(2, f"hodo: {error}\n")
    try:
        _run(options, words[0])
    except SystemExit:
        raise
    except BaseException:
        _hide_own_frames()
        raise
