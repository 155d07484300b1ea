"""Calls the user's function on each row of stdin.

It is run as `python -c SOURCE module:function CONCURRENCY`, with a call of `main` added to the source.
This runs in the user's interpreter, so it keeps to the standard library of Python 3.7.
"""

from __future__ import annotations

import asyncio
import functools
import importlib
import inspect
import json
import os
import re
import sys
import threading
import time
import traceback
import uuid
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

QUESTION = {"question", "user_input", "query", "q", "prompt", "input", "text", "message", "user_query"}
LIKE_A_QUESTION = re.compile(r"(\w+_)?(question|query|prompt|message|msg|text|str)")
HISTORY = {"history", "chat_history", "conversation_history", "message_history", "previous_messages"}
CONVERSATION = {"conversation_id", "session_id", "thread_id"}


class Channel:
    """Takes stdin and stdout for the protocol. The application's prints, from C too, go to stderr."""

    def __init__(self) -> None:
        self._in, self._out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        self._reading, self._writing = threading.Lock(), threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def next_call(self) -> Any:
        with self._reading:
            return json.loads(self._in.readline() or "null")

    def send(self, event: str, **fields: Any) -> None:
        line = json.dumps({"shim": event, **fields}, default=as_json, skipkeys=True)
        with self._writing:
            self._out.write(line.encode() + b"\n")
            self._out.flush()


def load(name: str) -> Any:
    module, _, function = name.rpartition(":")
    sys.path.insert(0, str(Path.cwd()))
    if module.endswith(".py"):
        path = Path(module).resolve()
        sys.path.insert(0, str(path.parent))
        in_package = path.with_name("__init__.py").exists() and Path.cwd() in path.parents
        module = ".".join(path.relative_to(Path.cwd()).with_suffix("").parts) if in_package else path.stem
    return functools.reduce(getattr, function.split("."), importlib.import_module(module))


def arguments(signature: inspect.Signature, row: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Give each parameter what its name asks for; a first one with any other name gets the row."""
    conversation = {name: row.get("history", []) for name in HISTORY}
    conversation.update(dict.fromkeys(CONVERSATION, row.get("conversation_id") or str(uuid.uuid4())))
    named = {**dict.fromkeys(QUESTION, row.get("user_input")), **conversation, **row, "row": row}
    # A parameter with a default keeps it, unless this row has a value for it.
    given = {*row, "row", *conversation} if "conversation_id" in row else {*row, "row"}
    positional: list[Any] = []
    keywords: dict[str, Any] = {}
    for place, (name, parameter) in enumerate(signature.parameters.items()):
        if place == 0 and parameter.kind is parameter.VAR_KEYWORD:
            keywords = row
        elif place == 0 and parameter.kind is not parameter.KEYWORD_ONLY:
            positional.append(first_argument(parameter, named))
        elif name in given or (name in named and parameter.default is parameter.empty):
            keywords[name] = named[name]
    return positional, keywords


def first_argument(parameter: inspect.Parameter, named: dict[str, Any]) -> Any:
    if str(parameter.annotation).lower().startswith(("dict", "<class 'dict", "typing.dict")):
        return named["row"]
    is_text = parameter.annotation in (str, "str") or LIKE_A_QUESTION.fullmatch(parameter.name)
    return named.get(parameter.name, named["user_input" if is_text else "row"])


def call(function: Callable[..., Any], signature: inspect.Signature, row: dict[str, Any]) -> Any:
    positional, keywords = arguments(signature, row)
    return function(*positional, **keywords)


def sees_history(signature: inspect.Signature) -> bool:
    """Whether any argument would tell the function of a conversation."""
    mark = uuid.uuid4().hex
    return mark in repr(arguments(signature, {"history": mark, "conversation_id": mark}))


def as_answer(value: Any) -> Any:
    if isinstance(value, str):
        return {"response": value}
    if isinstance(value, tuple) and len(value) == 2 and not hasattr(value, "_asdict"):
        return as_pair(*value)
    if isinstance(value, Iterator) or (isinstance(value, list) and value and is_block(value[0])):
        return {"response": as_text(value)}
    if hasattr(value, "source_nodes"):  # LlamaIndex
        text = value.response if hasattr(value, "response") else str(value)  # the latter when streamed
        return {"response": text, "retrieved_contexts": [node.text for node in value.source_nodes]}
    if isinstance(getattr(value, "content", None), (str, list)):  # a chat message
        usage = getattr(value, "usage_metadata", None) or getattr(value, "usage", None)
        return {"response": value.content or "", **({"usage": usage} if usage else {})}
    fields = value._asdict() if hasattr(value, "_asdict") else as_json(value)
    if not isinstance(fields, dict):
        raise TypeError(f"Return a dict, an object, a string or a pair, not {type(value).__name__}.")
    return {key: as_text(field) if key in ("response", "answer") else field for key, field in fields.items()}


def as_pair(response: Any, passages: Any) -> Any:
    """Read the response and the passages, in either order. Refuse a pair such as `(None, "no quota")`."""
    if isinstance(response, list) and isinstance(passages, str):
        response, passages = passages, response
    if isinstance(passages, (int, float)):
        raise TypeError("The second of a pair must be the passages, not a number.")
    is_status = response is None or response == "" or isinstance(response, int)
    if isinstance(passages, BaseException) or (is_status and isinstance(passages, (str, dict)) and passages):
        raise TypeError(f"A pair must be the response and a list of passages, not {(response, passages)!r}.")
    return {"response": as_text(response), "retrieved_contexts": passages}


def as_text(value: Any) -> Any:
    """Mark a stream, for the caller to read. Refuse a value whose printed form would pass for an answer."""
    if isinstance(value, Iterator):
        return {"shim_stream": [as_text(piece) for piece in value]}
    is_pending = inspect.isawaitable(value) or hasattr(value, "__anext__")
    if is_pending or callable(value) or isinstance(value, (bytes, BaseException)) or type(value) is object:
        raise TypeError(f"The response must be text, not {type(value).__name__}.")
    return value.value if isinstance(value, Enum) else value


def is_block(value: Any) -> bool:
    return isinstance(value, dict) and "type" in value


def as_json(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    for method in ("model_dump", "to_dict", "tolist"):
        if hasattr(value, method):
            return getattr(value, method)()
    if isinstance(value, (set, frozenset, Iterator)):
        return list(value)
    names = [*getattr(value, "__dict__", ()), *getattr(value, "__dataclass_fields__", ())]
    return {name: getattr(value, name) for name in names if not name.startswith("_")} or str(value)


async def awaited(value: Any) -> Any:
    if inspect.isawaitable(value):
        value = await value
    return iter([piece async for piece in value]) if hasattr(value, "__anext__") else value


def trace() -> str:
    """The traceback, less the frames of this file and of the import system."""
    lines = traceback.format_exception(*sys.exc_info())
    return "".join(line for line in lines if not line.startswith(('  File "<string>"', '  File "<frozen')))


def work(
    run: Callable[[Any], Any],
    convert: Callable[[Any], Any],
    channel: Channel,
    loop: asyncio.AbstractEventLoop,
) -> None:
    asyncio.set_event_loop(asyncio.new_event_loop())  # for sync code that runs a loop of its own
    for message in iter(channel.next_call, None):
        number, start = message["call"], time.monotonic()
        channel.send("started", call=number)
        try:
            value = run(message["row"])
            if inspect.isawaitable(value) or hasattr(value, "__anext__"):
                value = asyncio.run_coroutine_threadsafe(awaited(value), loop).result()
            channel.send("answered", call=number, value=convert(value), seconds=time.monotonic() - start)
        except BaseException as error:
            failure = f"the function raised {type(error).__name__}"
            channel.send("raised", call=number, failure=failure, output=trace())


def serve(
    worker: Callable[[asyncio.AbstractEventLoop], None],
    is_async: bool,
    concurrency: int,
    first_loop: asyncio.AbstractEventLoop,
) -> None:
    """Run the workers. The importing thread runs the function too, for objects tied to a thread."""
    loop = first_loop if is_async else asyncio.new_event_loop()
    threads = [
        threading.Thread(target=worker, args=(loop,), daemon=True)
        for _ in range(concurrency if is_async else concurrency - 1)
    ]
    for thread in threads:
        thread.start()
    if is_async:
        loop.run_until_complete(loop.run_in_executor(None, join, threads))
    else:
        threading.Thread(target=loop.run_forever, daemon=True).start()
        worker(loop)
        join(threads)


def join(threads: list[threading.Thread]) -> None:
    for thread in threads:
        thread.join()


def main(
    load: Callable[[str], Any] = load,
    call: Callable[..., Any] = call,
    convert: Callable[[Any], Any] = as_answer,
) -> None:
    name, concurrency = sys.argv[1:]
    sys.argv = [name]
    channel = Channel()
    first_loop = asyncio.new_event_loop()
    asyncio.set_event_loop(first_loop)  # before Python 3.10, locks made on import are tied to it
    try:
        function = load(name)
        signature = inspect.signature(function)
    except BaseException as error:
        failure = f"loading {name} raised {type(error).__name__}"
        channel.send("unusable", failure=failure, output=f"{trace()}The interpreter is {sys.executable}")
        return
    channel.send("ready", sees_history=sees_history(signature))
    worker = functools.partial(work, functools.partial(call, function, signature), convert, channel)
    is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    serve(worker, is_async, int(concurrency), first_loop)
