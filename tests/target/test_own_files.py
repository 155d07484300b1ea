import pytest

from ragas_action.target import own_files
from tests.target.asked import project

FILES = {
    "src/app/__init__.py": "",
    "src/app/__main__.py": "from app import rag",
    "src/app/rag.py": "from . import prompts\ndef answer(q):\n    from shared.index import search",
    "src/app/prompts.py": "type Newer[T] = list[T] ???\nfrom .words import (\n    HELLO,\n)",
    "src/app/words.py": "try: import os, \\\n  app.rag as r; from .import tone  # not: import unused",
    "src/app/tone.py": "",
    "src/app/unused.py": "",
    "shared/index.py": "",
    "run.sh": "python -m app --config=conf.yml",
    "conf.yml": "",
    "web/package.json": '{"scripts": {"answer": "tsx main.ts", "build": "node build.js"}}',
    "web/main.ts": "import { ask } from './lib/ask.js'; import openai from 'openai'",
    "web/lib/ask.ts": "const store = require('../store')",
    "web/store/index.js": "",
    "web/build.js": "",
}
PYTHON = {f"src/app/{name}.py" for name in ("__init__", "rag", "prompts", "words", "tone")} | {
    "shared/index.py"
}


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ({"python": "app.rag:answer"}, PYTHON),
        ({"python": "src/app/rag.py:answer"}, PYTHON),
        ({"command": "bash 'run.sh' " + "x" * 999}, PYTHON | {"run.sh", "conf.yml", "src/app/__main__.py"}),
        (
            {"command": "cd web && npm run -s answer"},
            {"web/package.json", "web/main.ts", "web/lib/ask.ts", "web/store/index.js"},
        ),
        ({"http": "http://127.0.0.1:9"}, set()),
    ],
)
def test_a_targets_files_are_those_that_it_names_and_imports(tmp_path, target, expected):
    for name, source in FILES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(source)
    assert own_files(project(tmp_path, **target)) == sorted(tmp_path / name for name in expected)
