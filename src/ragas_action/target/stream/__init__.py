"""Puts an answer together from the events of a stream."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ragas_action.target.reply import CallFailed
from ragas_action.target.stream import protocols
from ragas_action.target.stream.events import CUT, TEXT_EVENTS, Event, events_of, named
from ragas_action.target.stream.plain import (
    TEXT_PATHS,
    joined,
    likely_paths,
    plain_response,
    repeats,
    unreadable,
)
from ragas_action.target.stream.protocols import last_reply, text_of
from ragas_action.usage import read_tokens

__all__ = ["events_of", "joined", "last_reply", "named", "read_stream", "text_of"]

_PASSAGE_KEYS = {"contexts", "retrieved_contexts", "retrieved_context_ids"}
_SHORTEST_REPEAT = 3
"""Words. A model may well write a shorter text twice, as in "ha ha"."""


def read_stream(events: Sequence[Event], paths: Mapping[str, str]) -> dict[str, Any]:
    """One record, as the application would have sent it without streaming. `paths` are the config's.

    Raises CallFailed if the stream reports an error, is cut off, or has no text that is clearly the response.
    """
    for event in events:
        if protocols.is_error(event):
            raise CallFailed("the stream reported an error", _shown([event]))
    if (state := protocols.final_state(events)) is not None:
        events = [*(event for event in events if event.name != "values"), Event("values", state)]
    elif protocols.is_cut(events):
        raise CallFailed(CUT, _shown(events))

    record = _members(events) | _usage(events)
    record |= {field: _gathered(events, field, paths[field]) for field in paths if field != "response"}
    path = paths.get("response")
    response = _state_response(events, state, path) if state is not None else None
    if response is None:
        response = _protocol_response(events, path)
    if response is None:
        response = plain_response(events, path)
    if response is not None:
        return record | {"response": response}
    if path:
        raise unreadable(events, f"no event of the stream has text at {path}")
    # A retriever sends passages alone. Text beside them must not be passed over.
    if likely_paths([event for event in events if not _is_read(event, paths)]):
        raise unreadable(events, "the stream follows no known protocol")
    return record


def _is_read(event: Event, paths: Mapping[str, str]) -> bool:
    return any(event.at(path) is not None for path in (*paths.values(), *_PASSAGE_KEYS))


def _shown(events: Sequence[Event]) -> str:
    return "\n".join(
        data if isinstance(data, str) else json.dumps(data, ensure_ascii=False) for _, data in events
    )


def _state_response(events: Sequence[Event], state: dict[str, Any], path: str | None) -> str | None:
    """The response in the state at which a graph ended. Raises CallFailed if it is in no usual place."""
    if path:
        texts = (text_of(event.at(path)) for event in reversed(events))
        return next((text for text in texts if text is not None), None)
    for text in (state.get("response"), state.get("answer"), last_reply(state)):
        if isinstance(text, str):
            return text
    raise unreadable(
        events[-1:], "the graph's last state has no answer, and does not end in the model's reply"
    )


def _protocol_response(events: Sequence[Event], path: str | None) -> str | None:
    """The last message of a known protocol. None if there is none, or if `path` leads to other text."""
    texts: list[str] | None = None
    message, is_new_call, is_wanted = None, False, path is None
    for event in events:
        is_new_call = is_new_call or protocols.begins_call(event)
        if (piece := protocols.piece_in(event)) is None:
            continue
        is_new_message = is_new_call or piece.message not in (None, message)
        if texts is None or piece.replaces or (is_new_message and piece.text):
            texts, message, is_new_call = [], piece.message, False
        if piece.text:
            texts.append(piece.text)
            if path and not is_wanted:
                is_wanted = (text_of(event.at(path)) or "").endswith(piece.text)
    if texts is None or not is_wanted:
        return None
    if len(protocols.writing_nodes(events)) > 1:
        failure = 'several nodes of the graph wrote text: ask for its final state, with stream_mode "values"'
        raise CallFailed(failure, _shown(events), attempts=1)
    earlier, last = "".join(texts[:-1]), "".join(texts[-1:])
    is_sent_again = len(earlier.split()) >= _SHORTEST_REPEAT and repeats(earlier, last)
    return last if is_sent_again else earlier + last


def _members(events: Sequence[Event]) -> dict[str, Any]:
    """All that the events hold beside the text, such as passages. A later value replaces an earlier one."""
    record: dict[str, Any] = {}
    for event in events:
        if isinstance(event.data, dict):
            record |= {key: value for key, value in event.data.items() if value is not None}
        if event.name not in (*TEXT_EVENTS, "messages") and isinstance(event.content, list):
            record[event.name] = event.content
        if (passages := protocols.passages_in(event)) is not None:
            record["retrieved_contexts"] = passages
    framing = (*TEXT_PATHS, "choices", "candidates", "type", "event", "error")
    return {key: value for key, value in record.items() if key not in framing}


def _usage(events: Sequence[Event]) -> dict[str, Any]:
    """`usage`, summed over the model calls in the stream, if they state any."""
    calls: dict[Any, list[Any]] = defaultdict(list)
    call = 0
    for event in events:
        if event.name == "finish" and (total := read_tokens(event.data)):  # Vercel's sum of all the steps
            return {"usage": total.usage.model_dump()}
        if protocols.begins_call(event) or event.name == "AIMessageChunk":  # LangChain's chunks add up
            call += 1
        completion = event.at("id") if event.at("choices") is not None else None
        calls[call, str(completion)].append(event.data)
    counted = [tokens for parts in calls.values() if (tokens := read_tokens(*parts))]
    usage = {
        "input_tokens": sum(tokens.input for tokens in counted),
        "output_tokens": sum(tokens.output for tokens in counted),
    }
    return {"usage": usage} if counted else {}


def _gathered(events: Sequence[Event], field: str, path: str) -> Any:
    """The value of a field other than the response, from the events that have its path."""
    values = [value for event in events if (value := event.at(path)) is not None]
    if not values:
        failure = f"no event of the stream has anything at {path} (target.http.{field})"
        raise CallFailed(failure, _shown(events))
    if field in ("usage", "cost"):
        return values[-1]
    # Events with one item each add up. A list is the whole of it, and a later one replaces it.
    lists = [value for value in values if isinstance(value, list)]
    return next(filter(None, reversed(lists)), []) if lists else values
