"""Reads server-sent events, as the HTML standard defines them."""

import re
from collections.abc import Iterator

DONE = "[DONE]"
"""The data with which OpenAI, and many after it, end a stream."""


def events_in(text: str) -> Iterator[tuple[str, str]]:
    """The name and the data of each event. The last one counts without its blank line too."""
    name, data = "", []
    for line in [*re.split(r"\r\n|\r|\n", text), ""]:
        field, _, value = line.partition(":")
        if field == "event":
            name = value.strip()
        elif field == "data":
            data.append(value.removeprefix(" "))
        elif not line:
            if data:
                yield name or "message", "\n".join(data)
            name, data = "", []
