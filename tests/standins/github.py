"""A strict stand-in for GitHub's API, on loopback.

with GitHub() as github:
    event = github.push(sha)             # opens pull request 1; the API knows no other
    env = github.env(event, folder)      # or hand event.payload, github.url and github.token to a runner
    ...
    github.comments, github.statuses, github.requests

`tests.standins.openapi.check_traffic(github.requests)` holds the traffic against GitHub's own description.
"""

import json
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.standins.github_state import SERVER, WORKFLOW_BOT, Repository, user
from tests.standins.served import Served

LOST = 0
"""As a status: the connection is closed with no reply."""
READ_ONLY = {"pull-requests": "read", "statuses": "read"}
"""The token of a fork."""


@dataclass
class Request:
    method: str
    path: str
    """Without Enterprise Server's prefix."""
    query: dict
    headers: dict
    body: object
    status: int = 200
    reply: object = None
    reply_headers: dict = field(default_factory=dict)


class Refusal(Exception):
    """A status and its message."""


@dataclass
class _Hook:
    method: str
    path: str
    times: int
    act: Callable


class GitHub(Served, Repository):
    def __init__(self, *, repository="acme/handbook", private=True, prefix="", port=0):
        """`prefix` is /api/v3 on Enterprise Server."""
        super().__init__(repository, private)
        self.token, self.login = "ghs_standin_0123456789", WORKFLOW_BOT
        self.permissions = {"pull-requests": "write", "statuses": "write"}
        self.requests, self._hooks, self._prefix = [], [], prefix
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", port), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{prefix}"
        self.link_host = self.url

    def env(self, event, folder):
        return self.variables(event, folder) | {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": self.token}

    def fail(self, method, path, status, *, times=1, message="Fault", headers=None, done=False):
        """Answer requests that match two patterns with `status`. With `done`, after carrying them out."""

        def act(request):
            if done:
                self._serve(request)
            request.status, request.reply, request.reply_headers = status, {"message": message}, headers or {}

        self._hooks.append(_Hook(method, path, times, act))

    def before(self, method, path, callback, *, times=1):
        """Let something else happen while a request is on its way."""
        self._hooks.append(_Hook(method, path, times, lambda request: (callback(), self._serve(request))))

    def handle(self, method, target, headers, data):
        url = urlsplit(target)
        path = unquote(url.path).removeprefix(self._prefix)
        body = json.loads(data) if data else None
        request = Request(method, path, dict(parse_qsl(url.query)), dict(headers), body)
        act = self._serve
        with self._lock:
            self.requests.append(request)
            for hook in self._hooks:
                if hook.times and re.fullmatch(hook.method, method) and re.search(hook.path, path):
                    hook.times, act = hook.times - 1, hook.act
                    break
        act(request)
        return request

    def _serve(self, request):
        try:
            with self._lock:
                request.reply = json.loads(json.dumps(self._route(request)))
        except Refusal as refusal:
            request.status, message = refusal.args
            request.reply = {"message": message, "documentation_url": SERVER}

    def _route(self, request):
        if request.headers.get("Authorization") not in (f"Bearer {self.token}", f"token {self.token}"):
            raise Refusal(401, "Bad credentials")
        repo = f"/repos/{self.repository}"
        for method, pattern, needs, serve in (
            ("GET", "/user", None, self._user),
            ("POST", "/api/graphql" if self._prefix else "/graphql", None, self._viewer),
            ("GET", rf"{repo}/issues/(\d+)/comments", "pull-requests", self._list_comments),
            ("POST", rf"{repo}/issues/(\d+)/comments", "pull-requests", self._add_comment),
            ("PATCH", rf"{repo}/issues/comments/(\d+)", "pull-requests", self._edit_comment),
            ("DELETE", rf"{repo}/issues/comments/(\d+)", "pull-requests", self._delete_comment),
            ("GET", rf"{repo}/issues/(\d+)/events", "pull-requests", self._list_events),
            ("GET", rf"{repo}/pulls/(\d+)", "pull-requests", lambda _, n: self.describe(self._pull(n))),
            ("GET", rf"{repo}/pulls", "pull-requests", self._list_pulls),
            ("POST", rf"{repo}/statuses/([0-9a-f]{{40}})", "statuses", self._add_status),
            ("GET", rf"{repo}/commits/([0-9a-f]{{40}})/statuses", "statuses", self._list_statuses),
            ("GET", rf"{repo}/collaborators/([^/]+)/permission", None, self._permission),
            ("GET", rf"{repo}/actions/runs", "actions", self._list_runs),
        ):
            if method == request.method and (match := re.fullmatch(pattern, request.path)):
                granted = self.permissions.get(needs)
                if needs and not (granted == "write" or (method == "GET" and (granted or not self.private))):
                    raise Refusal(403, "Resource not accessible by integration")
                return serve(request, *match.groups())
        raise Refusal(404, "Not Found")

    def _page(self, request, items):
        size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
        if page * size < len(items):
            link = f"{self.link_host}{request.path}?{urlencode(request.query | {'page': page + 1})}"
            request.reply_headers["Link"] = f'<{link}>; rel="next"'
        return items[(page - 1) * size : page * size]

    def _user(self, _):
        if self.login.endswith("[bot]"):
            raise Refusal(403, "Resource not accessible by integration")
        profile = dict.fromkeys(("bio", "blog", "company", "email", "hireable", "location", "name"))
        profile |= dict.fromkeys(("followers", "following", "public_gists", "public_repos"), 0)
        return user(self.login) | profile | dict.fromkeys(("created_at", "updated_at"), self.now())

    def _viewer(self, request):
        _require(request.body == {"query": "{viewer{login}}"}, "Unknown query")
        return {"data": {"viewer": {"login": self.login}}}

    def _pull(self, number):
        if int(number) not in self.pulls:
            raise Refusal(404, "Not Found")
        return self.pulls[int(number)]

    def _comment(self, key):
        for comment in self.comments:
            if comment["id"] == int(key):
                return comment
        raise Refusal(404, "Not Found")

    def _list_comments(self, request, number):
        suffix = f"/issues/{self._pull(number).number}"
        return self._page(request, [each for each in self.comments if each["issue_url"].endswith(suffix)])

    def _add_comment(self, request, number):
        request.status = 201
        return self.comment(_text_of(request), by=self.login, number=self._pull(number).number)

    def _edit_comment(self, request, key):
        self._comment(key).update(body=_text_of(request), updated_at=self.now())
        return self._comment(key)

    def _delete_comment(self, request, key):
        self.comments.remove(self._comment(key))
        request.status = 204

    def _list_events(self, request, number):
        return self._page(request, self._pull(number).events)

    def _list_pulls(self, request):
        head = request.query.get("head")
        pulls = [p for p in self.pulls.values() if head in (None, f"{p.source.split('/')[0]}:{p.branch}")]
        return self._page(request, list(map(self.describe, pulls)))

    def _add_status(self, request, sha):
        status = {"context": "default", "description": None, "target_url": None} | request.body
        _require(status.get("state") in ("error", "failure", "pending", "success"), "Unknown state")
        description = status["description"] or ""
        _require(len(description) <= 140, "description is too long (maximum is 140 characters)")
        _require(max(description, default="") <= "\uffff", "description doesn't accept 4-byte Unicode")
        _require(len(status["context"]) <= 255, "context is too long")
        status |= {"id": next(self._ids), "node_id": "S", "avatar_url": None, "creator": user(self.login)}
        status |= dict.fromkeys(("created_at", "updated_at"), self.now()) | {"url": f"{SERVER}/{sha}"}
        self.statuses.append(status | {"sha": sha})
        request.status = 201
        return status

    def _list_statuses(self, request, sha):
        found = [{k: v for k, v in s.items() if k != "sha"} for s in self.statuses if s["sha"] == sha]
        return self._page(request, found[::-1])

    def _permission(self, _, login):
        level = self.collaborators.get(login, "none" if self.private else "read")
        return {"permission": level, "role_name": level, "user": None}

    def _list_runs(self, request):
        filters = {"head_sha": "head_sha", "branch": "head_branch", "event": "event"}
        wanted = {key: request.query[name] for name, key in filters.items() if name in request.query}
        runs = [run for run in self.runs[::-1] if all(run[key] == value for key, value in wanted.items())]
        return {"total_count": len(runs), "workflow_runs": self._page(request, runs)}


def _require(holds, message):
    if not holds:
        raise Refusal(422, message)


def _text_of(request):
    text = request.body.get("body")
    _require(isinstance(text, str) and text.strip(), "Body cannot be blank")
    _require(len(text.encode()) < 65_000, "Body is too long")
    return text


class _Handler(BaseHTTPRequestHandler):
    def respond(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = self.server.github.handle(self.command, self.path, self.headers, data)
        if request.status == LOST:
            return
        content = b"" if request.reply is None else json.dumps(request.reply).encode()
        self.send_response(request.status)
        usual = {"Content-Type": "application/json; charset=utf-8", "Content-Length": str(len(content))}
        for name, value in (usual | request.reply_headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = respond

    def log_message(self, *_):
        pass
