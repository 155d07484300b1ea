"""Makes the action's own environment, and adds pinned packages to it.

Run as a script, it prints the path of that environment's Python. The runner's python3 runs it, which may be
as old as 3.8, so it uses only the standard library and imports nothing of the package.

uv comes from the package index and not from setup-uv, which would change the job's PATH and variables.
"""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
REQUIREMENTS = SOURCE.parent / "requirements"
PYTHONS = ">=3.11,<3.15"
"""The versions for which every pinned package has a wheel."""
# How to reach an index holds for us too. The job's other settings of uv are meant for its own project.
_SHARED = re.compile(r"UV_.*(?:INDEX|CACHE|OFFLINE|TLS|CERT|HTTP|INSECURE|KEYRING|MIRROR|LINKS|DOWNLOADS).*")
_PIP_LOCAL = ("PIP_CONSTRAINT", "PIP_REQUIRE_VIRTUALENV", "PIP_USER", "PIP_PREFIX")


class InstallError(Exception):
    pass


class Home:
    """A folder with uv, a virtual environment, and a mark for each group that is installed."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self.folder = folder
        self.python = folder / "venv" / "bin" / "python"
        self._uv = str(folder / "bin" / "uv")
        self._env = {
            name: value
            for name, value in env.items()
            if _SHARED.fullmatch(name) or not name.startswith(("UV_", "PYTHON", "GITHUB_TOKEN", *_PIP_LOCAL))
        }
        self._env["UV_PYTHON_INSTALL_DIR"] = str(folder / "python")
        if env.get("PIP_INDEX_URL") and not env.get("UV_DEFAULT_INDEX"):
            self._env.setdefault("UV_INDEX_URL", env["PIP_INDEX_URL"])

    def has(self, group: str) -> bool:
        return (self.folder / f"{group}.installed").exists()

    def create(self) -> None:
        if self.has("core"):
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        self._get_uv()
        self._run(self._uv, "venv", "--quiet", "--no-project", "--python", PYTHONS, "venv")
        # The package runs from the action's own files: building it would only cost time.
        packages = next(self.folder.glob("venv/lib/*/site-packages"))
        (packages / "ragas_action.pth").write_text(f"{SOURCE}\n")
        self.install("core")

    def install(self, group: str) -> None:
        pinned = ("--require-hashes", "--no-deps", "--no-build", "-r", str(REQUIREMENTS / f"{group}.txt"))
        self._run(self._uv, "pip", "install", "--quiet", "--python", str(self.python), *pinned)
        (self.folder / f"{group}.installed").touch()

    def _get_uv(self) -> None:
        if present := shutil.which("uv", path=self._env.get("PATH")):
            (self.folder / "bin").mkdir()
            Path(self._uv).symlink_to(Path(present).absolute())
            return
        pinned = ("--require-hashes", "--only-binary=uv", "-r", str(REQUIREMENTS / "uv.txt"))
        quiet = ("--quiet", "--disable-pip-version-check", "--no-compile")
        # A virtual environment may lack pip where the Python that it was made from has it.
        python = sys.executable if find_spec("pip") else f"{sys.base_prefix}/bin/python3"
        self._run(python, "-I", "-m", "pip", "install", *quiet, *pinned, "--target", str(self.folder))

    def _run(self, *command: str) -> None:
        # In our own folder, so that the repository's pyproject.toml and .python-version play no part.
        done = subprocess.run(command, cwd=self.folder, env=self._env, capture_output=True, text=True)
        if done.returncode:
            raise InstallError(" ".join(done.stderr.split())[-1000:])


FIX = (
    "The job needs uv, or a python3 with pip, and a way to PyPI or to the mirror that PIP_INDEX_URL names. "
    "If the index was down, run the job again."
)


def main() -> None:
    if os.name != "posix":
        sys.exit("::error title=ragas-action::The action runs on Linux and macOS.")
    version = hashlib.sha256(bytes(SOURCE) + (REQUIREMENTS / "all.txt").read_bytes()).hexdigest()[:12]
    home = Home(Path(os.environ["RUNNER_TEMP"]) / f"ragas-action-{version}", os.environ)
    try:
        home.create()
    except InstallError as error:
        sys.exit(f"::error title=ragas-action::The action could not install itself: {error} {FIX}")
    print(home.python)


if __name__ == "__main__":
    main()
