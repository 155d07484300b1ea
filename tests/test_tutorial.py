"""The tutorial works as written: its files are saved, its commands run, and they print what the page shows.

A `console` block holds commands and their output, in which `...` stands for anything. A block that follows
"`PATH`:" is that file's text. An `sh` block is for the reader alone.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PAGE = (Path(__file__).parents[1] / "docs/tutorial.md").read_text()
GITHUB = "https://github.com/OWNER/shop-bot.git"


def steps():
    """("run", command, output), ("save", path, text) and ("append", path, text), in the page's order."""
    for before, language, text in re.findall(r"(.*?)```(\w+)\n(.*?)```", PAGE, re.S):
        if language == "console":
            for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M):
                yield "run", command, output
        elif language != "sh":
            sentence, path = re.search(r"([^.]*)`([^`]+)`:\s*$", before).groups()
            yield "append" if "Append" in sentence else "save", path, text


def shows(expected, printed):
    pattern = ".*".join(re.escape(part.strip()) for part in expected.split("..."))
    return re.match(pattern, printed.strip(), re.S)


class Terminal:
    def __init__(self, folder, judge):
        self.folder = folder
        self.env = os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "OPENAI_BASE_URL": judge.url,
            "OPENAI_API_KEY": "key-of-the-tutorial",
            "GIT_ALLOW_PROTOCOL": "file",
            "GIT_CONFIG_GLOBAL": str(folder / "gitconfig"),
        }
        (folder / "gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.com\n")

    def type(self, command, expected="", **env):
        if command.startswith("cd "):
            self.folder /= command.removeprefix("cd ")
            return
        done = subprocess.run(
            command, shell=True, cwd=self.folder, env=self.env | env, capture_output=True, encoding="utf-8"
        )
        seen = f"$ {command}\n{done.stdout}{done.stderr}"
        assert done.returncode == expected.startswith("Blocked"), seen
        assert shows(expected, done.stdout), f"The page shows:\n{expected}\nBut:\n{seen}"


def test_the_tutorial_works_as_written(tmp_path, judge):
    terminal, origin, blocked = Terminal(tmp_path, judge), tmp_path / "origin.git", 0
    terminal.type(f"git init --bare --initial-branch main {origin.name}")

    for action, subject, text in steps():
        if action == "run":
            terminal.type(subject.replace(GITHUB, origin.as_uri()), text)
            blocked += text.startswith("Blocked")
        else:
            with (terminal.folder / subject).open("a" if action == "append" else "w") as file:
                file.write(text)
        if subject.startswith("git push") and subject.endswith(" main"):
            terminal.type("ragas-action baseline", CI="true")  # what the workflow does on this push

    assert blocked == 2
