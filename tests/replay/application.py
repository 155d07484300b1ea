"""The source of an application that calls a model with nothing but the standard library."""

APP = """
import urllib.request
SYSTEM, OPTIONS = "You help.\\nCite a source.\\nBe brief.", {"model": "gpt-4o-mini", "temperature": 1}
def post(path, **body):
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "X-Request-Id": os.urandom(4).hex()}
    request = urllib.request.Request(os.environ["OPENAI_BASE_URL"] + path, json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(request))
def chat(text):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": text}]
    return post("/chat/completions", messages=messages, **OPTIONS)["choices"][0]["message"]["content"]
def passage(question): return "A passage."
def answer(question): return chat(f"{passage(question)}\\n{question}")
"""
