"""Prints the AG-UI stream of a pydantic-ai agent that calls a tool. With an argument, it then fails."""

import asyncio
import sys

from ag_ui.core import RunAgentInput, UserMessage
from pydantic_ai import Agent
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter


async def stream(messages, _):
    if len(messages) == 1:
        yield "Let me look."
        yield {1: DeltaToolCall(name="search", json_args="{}")}
        return
    yield "The ferry "
    if sys.argv[1:]:
        raise RuntimeError("overloaded")
    yield "sails at ten."


def search():
    return "One sailing at 10:00."


async def main():
    messages = [UserMessage(id="u", content="When?")]
    asked = RunAgentInput(
        thread_id="t", run_id="r", state={}, messages=messages, tools=[], context=[], forwarded_props={}
    )
    adapter = AGUIAdapter(Agent(FunctionModel(stream_function=stream), tools=[search]), asked)
    async for event in adapter.encode_stream(adapter.run_stream()):
        print(event, end="")


asyncio.run(main())
