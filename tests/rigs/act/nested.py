"""Stand-ins for the actions that a workflow and action.yml use. act starts this file as their one step.

Unlike act's own, the checkout is at depth 1, and the cache is immutable and scoped as GitHub's is.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote, unquote

INPUTS = {
    "checkout": ["persist-credentials", "fetch-depth"],
    "cache/restore": ["path", "key", "restore-keys"],
    "cache/save": ["path", "key"],
    "upload-artifact": ["name", "path", "include-hidden-files", "overwrite"],
    "download-artifact": ["name", "pattern", "path", "run-id", "github-token"],
}
OUTPUTS = ("artifact-url", "cache-hit")


def write_actions(folder: Path, state: Path) -> None:
    for name, inputs in INPUTS.items():
        step = {
            "id": "step",
            "shell": "bash",
            "run": f"'{sys.executable}' -I '{__file__}' {name} '{state}'",
            "env": {f"GIVEN_{key.replace('-', '_')}": f"${{{{ inputs.{key} }}}}" for key in inputs},
        }
        action = {
            "name": name,
            "inputs": {key: {"default": ""} for key in inputs},
            "outputs": {key: {"value": f"${{{{ steps.step.outputs.{key} }}}}"} for key in OUTPUTS},
            "runs": {"using": "composite", "steps": [step]},
        }
        (folder / name).mkdir(parents=True)
        (folder / name / "action.yml").write_text(json.dumps(action))


def given(key):
    return os.environ[f"GIVEN_{key}"]


def output(name, value):
    with Path(os.environ["GITHUB_OUTPUT"]).open("a") as outputs:
        print(f"{name}={value}", file=outputs)


def checkout(state):
    url = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
    depth = ["--tags"] if given("fetch_depth") == "0" else ["--depth=1"]
    for command in (
        ["init", "-q"],
        ["remote", "add", "origin", url],
        ["fetch", "-q", *depth, state / "origin", os.environ["GITHUB_SHA"]],
        ["checkout", "-q", "--detach", os.environ["GITHUB_SHA"]],
    ):
        subprocess.run(["git", *command], check=True)


def restore_entry(state, ref, paths, keys, workspace):
    """Restore the newest entry that the first possible key begins: of the job's own ref, and else of main.

    `paths` has a folder on each line. Returns the entry's key.
    """
    for visible in (ref, "refs/heads/main"):
        for prefix in keys:
            if entries := list(_scope(state, visible, paths).glob(f"{prefix}*")):
                entry = max(entries, key=os.path.getmtime)
                for saved in entry.iterdir():
                    shutil.copytree(
                        saved, workspace / Path(unquote(saved.name)).expanduser(), dirs_exist_ok=True
                    )
                return entry.name
    return None


def save_entry(state, ref, paths, key, workspace):
    """Save those of the folders that exist. Raises if the key is taken, since an entry never changes."""
    entry = _scope(state, ref, paths) / key
    entry.mkdir(parents=True)
    for path in paths.splitlines():
        if (folder := workspace / Path(path).expanduser()).exists():
            shutil.copytree(folder, entry / quote(path, safe=""))


def _scope(state, ref, paths):
    return state / "cache" / quote(ref, safe="") / hashlib.sha256(paths.encode()).hexdigest()


def restore(state):
    keys = [given("key"), *given("restore_keys").split()]
    if key := restore_entry(state, os.environ["GITHUB_REF"], given("path"), keys, Path.cwd()):
        output("cache-hit", json.dumps(key == given("key")))


def save(state):
    save_entry(state, os.environ["GITHUB_REF"], given("path"), given("key"), Path.cwd())


def upload(state):
    artifact = state / "artifacts" / os.environ["GITHUB_RUN_ID"] / given("name")
    if given("overwrite") == "true":
        shutil.rmtree(artifact, ignore_errors=True)
    shutil.copytree(given("path"), artifact)
    output("artifact-url", f"{os.environ['GITHUB_SERVER_URL']}/artifacts/{given('name')}")


def download(state):
    run = state / "artifacts" / (given("run_id") if given("github_token") else os.environ["GITHUB_RUN_ID"])
    found = [run / given("name")] if given("name") else list(run.glob(given("pattern")))
    for artifact in found:
        shutil.copytree(artifact, Path(given("path"), artifact.name if found[1:] else ""), dirs_exist_ok=True)


if __name__ == "__main__":
    acts = dict(zip(INPUTS, (checkout, restore, save, upload, download), strict=True))
    acts[sys.argv[1]](Path(sys.argv[2]))
