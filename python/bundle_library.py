"""Puts libhodo into the wheel, so that the package works with no further set-up."""

from __future__ import annotations

import os
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

LIBRARY = "libhodo.so.1"


def hodo_command(root: Path) -> list[str]:
    """The way to run hodo: from the source tree around the package, which matches it for sure, or else from PATH."""
    manifest = root.parent / "crates" / "hodo" / "Cargo.toml"
    cargo = shutil.which("cargo")
    if cargo and manifest.is_file():
        return [cargo, "run", "--release", "--locked", "--manifest-path", str(manifest), "--"]
    if installed := shutil.which("hodo"):
        return [installed]
    raise RuntimeError(f"cannot get {LIBRARY}: put cargo or hodo on PATH, or set HODO_LIBRARY to the library's path")


class BundleLibrary(BuildHookInterface):  # type: ignore[type-arg]  # its parameters vary between releases
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.scratch = tempfile.TemporaryDirectory()
        library = os.environ.get("HODO_LIBRARY")
        if not library:
            subprocess.run([*hodo_command(Path(self.root)), "install", "--prefix", self.scratch.name], check=True)
            library = f"{self.scratch.name}/lib/{LIBRARY}"
        if version == "editable":
            shutil.copy(library, Path(self.root, "src", "hodo", LIBRARY))
        else:
            build_data["force_include"][os.path.realpath(library)] = f"hodo/{LIBRARY}"
        build_data["pure_python"] = False
        build_data["tag"] = "py3-none-" + sysconfig.get_platform().replace("-", "_").replace(".", "_")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
