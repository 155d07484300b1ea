"""Installs a heavy group of packages when one of them is first imported.

Only the run itself can tell whether it will compute a score, and most runs of a pull request compute none.
"""

import importlib
import sys
import threading
import time
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType

from ragas_action import console
from ragas_action.action.install import FIX, Home, InstallError
from ragas_action.errors import UserError

GROUPS = {
    **dict.fromkeys(["ragas", "openai", "datasets", "langchain_core"], ("scoring",)),
    **dict.fromkeys(["nltk", "rapidfuzz", "sacrebleu"], ("overlap",)),
    **dict.fromkeys(["aiohttp", "multidict", "yarl"], ("http", "scoring")),
    **dict.fromkeys(["onnx", "safetensors", "py3langid"], ("local-judge",)),
    **dict.fromkeys(["onnxruntime", "tokenizers"], ("embeddings", "local-judge")),
    **dict.fromkeys(["pandas", "pyarrow"], ("arrow", "scoring")),
    **dict.fromkeys(["genai_prices", "httpx2"], ("prices", "scoring")),
    "huggingface_hub": ("embeddings", "local-judge", "scoring"),
    "openpyxl": ("excel",),
    "rich": ("terminal", "scoring"),
}
"""For each module, the files in requirements/ that hold it. The first is installed if none is."""


class OnDemand(MetaPathFinder, Loader):
    def __init__(self, home: Home) -> None:
        self._home = home
        self._one_at_a_time = threading.Lock()

    def activate(self) -> None:
        # First in line, so that no thread imports a package that another is still installing.
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return ModuleSpec(name, self) if self._lacks(name) else None

    def create_module(self, spec: ModuleSpec) -> None:
        """Install, and become the real module's spec. Not in `find_spec`, which holds up all imports."""
        with self._one_at_a_time:
            if self._lacks(spec.name):
                self._install(GROUPS[spec.name][0])
        if not (real := PathFinder.find_spec(spec.name)):
            raise ModuleNotFoundError(f"No module named {spec.name!r}", name=spec.name)
        vars(spec).update(vars(real))

    def exec_module(self, module: ModuleType) -> None:
        raise NotImplementedError("`create_module` hands the spec to the real loader.")

    def _lacks(self, module: str) -> bool:
        return module in GROUPS and not any(map(self._home.has, GROUPS[module]))

    def _install(self, group: str) -> None:
        started = time.monotonic()
        try:
            self._home.install(group)
        except InstallError as error:
            raise UserError(f"The packages for {group} could not be installed: {error}", fix=FIX) from None
        importlib.invalidate_caches()
        console.note(f"Installed the packages for {group} in {time.monotonic() - started:.1f} s.")
