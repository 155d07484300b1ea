"""Real git for tests: an origin, clones as actions/checkout makes them, and a loopback server for them."""

import os
import subprocess
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.standins.served import Served

SEALED = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_GLOBAL": os.devnull}
_PERSON = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
}


def git(folder, *args, stdin=None, **env):
    command = ["git", *map(str, args)]
    done = subprocess.run(
        command, cwd=folder, env=SEALED | _PERSON | env, input=stdin, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def basic(token):
    return "Basic " + b64encode(f"x-access-token:{token}".encode()).decode()


class Repo:
    """A bare origin, and a developer's full clone of it in `work`."""

    def __init__(self, folder: Path, name="acme/app"):
        self.folder = folder
        self.served = folder / "served"
        self.origin = self.served / name
        self.work = folder / "work"
        self._clones = 0
        git(folder, "init", "-q", "--template=", "--bare", "-b", "main", self.origin)
        git(folder, "init", "-q", "--template=", "-b", "main", self.work)
        git(self.work, "remote", "add", "origin", self.origin)

    def git(self, *args, **options):
        return git(self.work, *args, **options)

    def write(self, files):
        for name, text in files.items():
            path = self.work / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink() if text is None else path.write_text(text)

    def commit(self, files=None, *, push=True, **env):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", os.urandom(4).hex(), **env)
        if push:
            self.git("push", "-q", "--force", "origin", "HEAD")
        return self.git("rev-parse", "HEAD")

    def branch(self, name, start="HEAD"):
        self.git("switch", "-q", "-C", name, start)

    def test_merge(self, base, head, number=1):
        """The merge commit that GitHub makes for a pull request."""
        tree = self.git("merge-tree", "--write-tree", base, head)
        merge = self.git("commit-tree", tree, "-p", base, "-p", head, "-m", "Merge")
        self.git("push", "-q", "--force", "origin", f"{merge}:refs/pull/{number}/merge")
        return merge

    def checkout(self, commit, url=None):
        """One commit at depth 1, detached, with no credential left behind."""
        self._clones += 1
        clone = self.folder / f"job{self._clones}"
        git(self.folder, "init", "-q", "--template=", clone)
        git(clone, "remote", "add", "origin", url or self.origin)
        git(clone, "fetch", "-q", "--depth=1", self.origin, commit)
        git(clone, "checkout", "-q", "--detach", commit)
        return clone

    def stored(self, path=""):
        listed = git(self.origin, "ls-tree", "-r", "--name-only", f"ragas-baselines:{path}")
        return listed.splitlines()

    def read(self, path):
        return git(self.origin, "show", f"ragas-baselines:{path}")

    def overwrite_baselines(self, text, matching="*.json"):
        """Edit the data branch by hand."""
        self._clones += 1
        clone = self.folder / f"job{self._clones}"
        git(self.folder, "clone", "-q", "--template=", "-b", "ragas-baselines", self.origin, clone)
        for path in clone.glob(f"*/{matching}"):
            path.write_text(text)
        git(clone, "commit", "-qam", "Edit")
        git(clone, "push", "-q")


class GitServer(Served):
    """`git http-backend` on loopback. Like GitHub, it wants one token, and one that may write for a push."""

    def __init__(self, root, *, writers=(), readers=()):
        self.root = root
        self.writers, self.readers = set(map(basic, writers)), set(map(basic, readers))
        self.credentials = []
        self.sent = 0
        self.failures = 0
        """How many of the next requests get a 502."""
        self.redirect = None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.git = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def refusal(self, path, credentials):
        self.credentials += credentials
        if self.failures:
            self.failures -= 1
            return 502
        if len(credentials) > 1:
            return 400
        if not set(credentials) & (self.writers | self.readers):
            return 401
        return 403 if "git-receive-pack" in path and credentials[0] not in self.writers else None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server.git
        body = b"".join(self._chunks()) or self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if server.redirect:
            return self._reply(301, [("Location", server.redirect + self.path)])
        if status := server.refusal(self.path, self.headers.get_all("Authorization", [])):
            return self._reply(status, [("WWW-Authenticate", 'Basic realm="git"')])
        head, _, content = self._backend(server.root, body).partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        server.sent += len(content)
        return self._reply(int(headers.pop("Status", "200")[:3]), headers.items(), content)

    do_POST = do_GET

    def _chunks(self):
        """Git sends a push of over a megabyte in chunks."""
        size = self.headers.get("Transfer-Encoding") == "chunked"
        while size:
            size = int(self.rfile.readline(), 16)
            yield self.rfile.read(size + 2)[:size]

    def _backend(self, root, body):
        path, _, query = self.path.partition("?")
        env = SEALED | {
            "GIT_PROJECT_ROOT": str(root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "job",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
        }
        command = ["git", "-c", "uploadpack.allowFilter=true", "http-backend"]
        return subprocess.run(command, env=env, input=body, capture_output=True).stdout

    def _reply(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in [*headers, ("Content-Length", len(content))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
