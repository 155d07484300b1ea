"""What the events of the known protocols mean. Their shapes differ, so none has to be named in the config."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from ragas_action.dataset.column_names import fold
from ragas_action.target.reply import error_in
from ragas_action.target.stream.events import ERROR_NAME, Event

_BEGINNINGS = {"start-step", "message-start", "response.created", "RUN_STARTED", "workflow_started"}
_ENDS = {
    *("done", "end", "stop", "finish", "complete", "completed", "message_end", "message-end", "message_stop"),
    *("response.completed", "RUN_FINISHED", "workflow_finished"),
}
_END_FLAGS = ("done", "finished", "is_finished", "stop", "final", "is_final")
_RECOVERABLE = re.compile(r"tool|call|subagent|node|values|updates")
"""An agent may go on after an error in a tool or a node, and a graph's state may keep that error."""
_BAD_ENDINGS = {"error", "failed", "stopped", "timeout", "contentfilter", "safety", "recitation"}
_AI_MESSAGES = ("ai", "AIMessage", "AIMessageChunk")


class Piece(NamedTuple):
    """The text that one event gives to the response."""

    text: str
    replaces: bool = False
    """Whether it takes the place of the text so far."""
    message: Any = None
    """The id of its message, where a stream may hold several."""
    awaits_end: bool = True
    """Whether its protocol always sends an event that ends the stream."""


def piece_in(event: Event) -> Piece | None:
    """The event's share of the response, or None if it is no text event of a known protocol."""
    if message := langchain_message(event):
        is_whole = event.name in ("messages/partial", "messages/complete")
        return Piece(text_of(message.get("content")) or "", is_whole, message.get("id"), awaits_end=False)
    if event.name == "text-part" and isinstance(event.data, str):  # Vercel AI SDK 4
        return Piece(event.data, awaits_end=False)
    match event.data:
        case {"choices": [{"index": int(index)}]} if index:  # a further sample of the same request
            return None
        case {"choices": [{"delta": dict(delta)}, *_]}:  # OpenAI's chat completions
            text = text_of(delta.get("refusal") or delta.get("content"))
            return None if text is None else Piece(text)
        case {"candidates": [{"content": {"parts": list(parts)}}, *_]}:  # Gemini
            return Piece(text_of(parts) or "")
        case (
            {"choices": [{"text": str(text)}, *_]}  # OpenAI's completions
            | {"type": "response.output_text.delta" | "response.refusal.delta", "delta": str(text)}  # OpenAI
            | {"type": "content_block_delta", "delta": {"text": str(text)}}  # Anthropic
            | {"type": "content-delta", "delta": {"message": {"content": {"text": str(text)}}}}  # Cohere
            | {"type": "text-delta", "delta": str(text)}  # Vercel AI SDK 5 and later
            | {"message": {"content": str(text)}, "done": bool()}  # Ollama's chat
            | {"response": str(text), "done": bool(), "model": _}  # Ollama's generate
            | {"obj": {"type": "message_delta", "content": str(text)}}  # Onyx
            | {"event": "token", "data": str(text)}  # Flowise
            | {"event": "message" | "agent_message", "answer": str(text)}  # Dify's chat
            | {"event": "text_chunk", "data": {"text": str(text)}}  # Dify's workflows
        ):
            return Piece(text)
        case {"type": "TEXT_MESSAGE_CONTENT" | "TEXT_MESSAGE_CHUNK", "delta": str(text)}:  # AG-UI
            return Piece(text, message=event.data.get("messageId"))
        case (
            {"event": "message_replace", "answer": str(text)}  # Dify's moderation
            | {"event": "text_replace", "data": {"text": str(text)}}
            | {"token": dict(), "generated_text": str(text)}  # Hugging Face's TGI
        ):
            return Piece(text, replaces=True, awaits_end=False)
        case {"token": {"text": str(text)}, "generated_text": None}:
            return Piece(text)
        case {"data": {"end_to_think": True}}:  # RAGFlow: the text so far was its thinking
            return Piece("", replaces=True)
        case {"event": "message", "data": {"content": str(text)}}:  # RAGFlow's agents
            return Piece(text)
        case {"code": 0, "data": {"answer": str(text)} as data} if text:  # RAGFlow's chat
            # Before it had `final`, each event held the whole text so far.
            return Piece(text.rpartition("</think>")[2], replaces=data.get("final", True))
    return None


def langchain_message(event: Event) -> dict[str, Any] | None:
    """The model's message or chunk in an event of LangGraph or LangChain."""
    match event.data:
        case (
            [dict(message), *_]
            | {"event": "on_chat_model_stream", "data": {"chunk": dict(message)}}
            | ({"type": "AIMessageChunk"} as message)
        ) if message.get("type") in _AI_MESSAGES:
            return dict(message)
    return None


def writing_nodes(events: Sequence[Event]) -> set[str]:
    """The nodes of a LangGraph graph whose models wrote text and called no tool."""
    writers, callers = set(), set()
    node = None
    for event in events:
        match event:
            case (_, [_, {"langgraph_node": str(name)}] | {"metadata": {"langgraph_node": str(name)}}):
                node = name
            case ("messages/metadata", dict(by_id)):  # it comes before the message that it describes
                node = str(Event("", list(by_id.values())).at("[0].metadata.langgraph_node"))
        if node and (message := langchain_message(event)):
            if message.get("tool_calls") or message.get("tool_call_chunks"):
                callers.add(node)
            elif text_of(message.get("content")):
                writers.add(node)
    return writers - callers


def final_state(events: Sequence[Event]) -> dict[str, Any] | None:
    """The state in which a LangGraph graph ended, from its `values` or `updates`. None for other streams."""
    state = None
    for event in events:
        match event:
            case ("values", dict(values)) | (
                "message",
                {"messages": [*_, {"type": "ai", "id": _}]} as values,
            ):
                state = dict(values)
            case (name, dict(nodes)) if name == "updates" or _updates_messages(nodes):
                for update in nodes.values():
                    if isinstance(update, dict):
                        state = (state or {}) | update
    return state


def _updates_messages(data: dict[str, Any]) -> bool:
    """Whether it is `{NODE: {"messages": ...}}`, which a graph in Python yields under no name."""
    return len(data) == 1 and all(
        isinstance(update, dict) and "messages" in update for update in data.values()
    )


def last_reply(state: dict[str, Any]) -> str | None:
    """The text of a state's last message, if that is the model's and calls no tool."""
    match state:
        case {"messages": [*_, dict(message)] | dict(message)} if not message.get("tool_calls"):
            if message.get("type") in _AI_MESSAGES or message.get("role") == "assistant":
                return text_of(message.get("content"))
    return None


def text_of(content: Any) -> str | None:
    """Text as it is, or the text blocks of a list joined, without thinking and tool calls."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else None
    texts = []
    for block in content:
        match block:
            case str(text):
                texts.append(text)
            case {"text": str(text)} if not block.get("thought"):
                if block.get("type", "text") in ("text", "text_delta", "output_text"):
                    texts.append(text)
    return "".join(texts)


def passages_in(event: Event) -> Any:
    """The passages, where a known protocol sends them under a name that no dataset uses."""
    match event.data:
        case (
            {"event": "message_end", "metadata": {"retriever_resources": list(passages)}}  # Dify
            | {"code": 0, "data": {"reference": {"chunks": list(passages)}}}  # RAGFlow
            | {"context": {"data_points": {"text": list(passages)} | list(passages)}}  # Azure's search demo
        ):
            return passages
    return None


def begins_call(event: Event) -> bool:
    """Whether the event begins a model call or a step of an agent, which the stream must then end."""
    return event.name in _BEGINNINGS or (event.name == "message_start" and bool(event.at("message.role")))


def is_cut(events: Sequence[Event]) -> bool:
    """Whether the stream lacks the end that its protocol, or a flag such as `"done": false`, promises."""
    if any(event.name == "response.context" for event in events):
        return False  # azure-search-openai-demo passes on OpenAI's deltas, but not their end
    is_open = False
    for event in events:
        piece, members = piece_in(event), event.data if isinstance(event.data, dict) else {}
        flags = [members[flag] for flag in _END_FLAGS if isinstance(members.get(flag), bool)]
        if _is_end(event) or True in flags:
            is_open = False
        elif begins_call(event) or (piece and piece.text and piece.awaits_end) or False in flags:
            is_open = True
    return is_open


def _is_end(event: Event) -> bool:
    match event.data:
        case {"code": 0, "data": True} | {"generated_text": str()}:  # RAGFlow, TGI
            return True
    return event.name in _ENDS or bool(_finish_reason(event))


def _finish_reason(event: Event) -> Any:
    match event.data:
        case (
            {"choices": [{"finish_reason": reason}, *_]}
            | {"candidates": [{"finishReason": reason}, *_]}
            | {"type": "message-end", "delta": {"finish_reason": reason}}
            | {"event": "workflow_finished", "data": {"status": reason}}
            | {"finish_reason": reason}
        ):
            return reason
    return event.at("finish.finishReason")


def is_error(event: Event) -> bool:
    """Whether the event says that the answer failed."""
    name = event.name.lower()
    if _RECOVERABLE.search(name):
        return False
    if ERROR_NAME.search(name) or fold(str(_finish_reason(event))) in _BAD_ENDINGS:
        return True
    if not isinstance(event.data, dict):
        return isinstance(event.data, str) and event.data.startswith("[ERROR]")
    match event.data:
        case {"code": int(code), "message": str()} if code not in (0, 200) and not event.data.get("data"):
            return True  # RAGFlow
        case {"code": 0, "data": {"answer": str(text)}} if "**ERROR**" in text:  # the errors of its model
            return True
        case {"detail": _, **others} if not others:  # FastAPI's errors
            return True
    return bool(error_in(event.data))
