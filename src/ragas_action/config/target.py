"""The `target` section."""

import re
import shlex
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ragas_action.plumbing.model import Settings

KINDS = ("command", "http", "python", "file")
VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}", re.ASCII)
"""`${NAME}`: a variable of the environment, in a URL or a header."""


def _function_name(name: str) -> str:
    module, _, function = name.rpartition(":")
    if not module or not all(part.isidentifier() for part in function.split(".")):
        raise ValueError("Write the module, a colon and the function, such as app.rag:answer")
    return name


def _reply_path(path: str) -> str:
    if not re.fullmatch(r"(?:[^.\[\]]+|\[(?:\*|-?\d+)\])(?:\.[^.\[\]]+|\[(?:\*|-?\d+)\])*", path):
        raise ValueError("Write a path such as answer, choices[0].message.content or sources[*].text")
    return path


def _one_line(value: Any) -> Any:
    return shlex.join(map(str, value)) if isinstance(value, list) else value


def _url_alone(value: Any) -> Any:
    return {"url": value} if isinstance(value, str) else value


ReplyPath = Annotated[str, AfterValidator(_reply_path)]


class HttpSettings(Settings):
    url: str = Field(min_length=1, description="The address. It may hold ${VARIABLE} and {{field}}.")
    method: Annotated[Literal["POST", "GET", "PUT"], BeforeValidator(lambda method: str(method).upper())] = (
        Field("POST", description="The HTTP method.")
    )
    headers: dict[str, str] = Field({}, description="Headers. ${VARIABLE} is read from the environment.")
    body: dict[str, Any] | list[Any] | None = Field(
        None, description="The JSON to send, with {{field}} for a field of the row. By default, the row."
    )
    response: ReplyPath | None = Field(None, description="Where the reply holds the answer.")
    retrieved_contexts: ReplyPath | None = Field(None, description="Where the reply holds the passages.")
    retrieved_context_ids: ReplyPath | None = Field(None, description="Where it holds the passages' ids.")
    tool_calls: ReplyPath | None = Field(None, description="Where it holds an agent's tool calls.")
    messages: ReplyPath | None = Field(None, description="Where it holds the turns that an agent added.")
    usage: ReplyPath | None = Field(None, description="Where it holds the application's token counts.")
    cost: ReplyPath | None = Field(None, description="Where it holds the row's cost in US dollars.")


class TargetSettings(Settings):
    command: Annotated[
        str | None, BeforeValidator(_one_line, json_schema_input_type=str | list[str] | None)
    ] = Field(
        None, min_length=1, description="A shell command that reads rows and writes answers, as JSON lines."
    )
    http: Annotated[
        HttpSettings | None, BeforeValidator(_url_alone, json_schema_input_type=HttpSettings | str | None)
    ] = Field(None, description="A running service: its URL, or the request and where the reply holds what.")
    python: Annotated[str, AfterValidator(_function_name)] | None = Field(
        None, description="A function, sync or async, as module:function or file.py:function."
    )
    file: str | None = Field(None, min_length=1, description="A file of answers that an earlier step wrote.")
    interpreter: str | None = Field(
        None,
        min_length=1,
        description="What runs `python`, such as .venv/bin/python or uv run python.",
    )
    timeout: float = Field(
        300,
        gt=0,
        description="The seconds for one row, start-up included. For a command, from one answer to the next.",
    )
    concurrency: int = Field(8, ge=1, le=256, description="How many rows http and python are asked at once.")
    line_by_line: bool = Field(
        False,
        description="The command answers each line as it is read, so it can be kept running.",
    )
    replay: bool | list[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]] = Field(
        False,
        description="Replay unchanged model calls. A list names more variables that hold a base URL.",
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in KINDS) != 1:
            raise ValueError("Give exactly one of command, http, python and file")
        if self.interpreter and not self.python:
            raise ValueError("interpreter goes with python only")
        if self.line_by_line and not self.command:
            raise ValueError("line_by_line goes with command only")
        if self.replay is not False and not (self.python or self.command):
            raise ValueError("replay goes with python and command only, which start the application")
        return self

    @property
    def kind(self) -> str:
        """`command`, `http`, `python` or `file`."""
        return next(kind for kind in KINDS if getattr(self, kind) is not None)

    def secret_variables(self) -> list[str]:
        """The environment variables whose values this target is sent as credentials."""
        if self.http is None:
            return []
        texts = [*self.http.headers.values(), self.http.url.partition("?")[2]]
        return sorted({name for text in texts for name in VARIABLE.findall(text)})
