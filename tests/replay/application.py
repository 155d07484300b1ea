"""The source of an application that calls a model with nothing but the standard library, and its jobs."""

from ragas_action.result.models import Result
from ragas_action.result.rows import ScoredRow

PULL_REQUEST = {"CI": "true", "CHANGE_TARGET": "main"}
MERGE = {"CI": "true", "CHANGE_TARGET": "", "BUILD_REASON": "IndividualCI"}

APP = """
import urllib.request
TIMEOUT = None
SYSTEM, OPTIONS = "You help.\\nCite a source.\\nBe brief.", {"model": "gpt-4o-mini", "temperature": 1}
def post(path, **body):
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "X-Request-Id": os.urandom(4).hex()}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + path, json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(request, timeout=TIMEOUT))
def chat(text):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": text}]
    return post("/chat/completions", messages=messages, **OPTIONS)["choices"][0]["message"]["content"]
def passage(question): return "A passage."
def answer(question): return chat(f"{passage(question)}\\n{question}")
"""


def as_baseline(app, rows, replies):
    """What a stored result holds of a first sample."""
    answers = {reply.id: reply.answer for reply in replies}
    scored = [ScoredRow(**dict(row.answered(answers[row.id]))) for row in rows]
    return Result(verdict="pass", rows=scored, replay=app.replay_info())
