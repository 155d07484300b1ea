"""Notices a server that cuts a long prompt and answers as if it had read it all, as Ollama does.

The only sign is the number of prompt tokens that it reports.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from typing import Any

from ragas_action.judge.errors import Fault
from ragas_action.judge.request import JudgeRequest
from ragas_action.usage import Tokens, read_tokens

Reply = Mapping[str, Any]

_SHORTEST_CUT, _SHORTEST_CUT_BY_OLLAMA = 1024, 500
_BYTES_A_TOKEN = 5.5
"""Usual text has fewer bytes for each token. A prompt that seems to have more may have been cut."""
_PIECE = re.compile(r"[A-Za-z]+|\d{1,3}|[^\sA-Za-z\d]{1,4}")
"""A word, a short number or a few marks. Any tokenizer spends about one token or more on each."""
_FEWEST_TOKENS_A_PIECE = 0.8
_PADDING = "\n" + " ok" * 8


class TruncationCheck:
    """Tests a suspiciously low count: if a longer prompt gets the same count, the server is cutting."""

    def __init__(self) -> None:
        self._cuts: set[int] = set()
        self._counts_all = True
        """False for a server that leaves cached tokens out, whose low counts mean nothing."""
        self._testing = asyncio.Lock()

    async def check(
        self, request: JudgeRequest, reply: Reply, probe: Callable[[JudgeRequest], Awaitable[Reply]]
    ) -> None:
        """Raise Fault if the reply is to a part of the prompt. `probe` sends a further request."""
        stated, is_ollama = _tokens_read(reply), reply.get("system_fingerprint") == "fp_ollama"
        if stated < (_SHORTEST_CUT_BY_OLLAMA if is_ollama else _SHORTEST_CUT):
            return
        prompt = request.prompt
        is_low = stated < len(prompt.encode(errors="replace")) / _BYTES_A_TOKEN
        is_too_low = (
            is_low and self._counts_all and stated < _FEWEST_TOKENS_A_PIECE * len(_PIECE.findall(prompt))
        )
        if is_too_low or ((is_ollama or is_low) and _is_a_context_size(stated)):
            async with self._testing:
                if stated not in self._cuts:
                    if _tokens_read(await probe(replace(request, prompt=prompt + _PADDING))) == stated:
                        self._cuts.add(stated)
                    elif is_too_low:
                        self._counts_all = False
        if stated in self._cuts:
            raise Fault("truncated", f"the server truncated the prompt to {stated:,} tokens")


def _tokens_read(reply: Reply) -> int:
    return (read_tokens(reply) or Tokens()).input


def _is_a_context_size(tokens: int) -> bool:
    """Ollama keeps a whole context or half of one, give or take the few tokens at the prompt's start."""
    return any((tokens + 1) % size <= 4 for size in (500, 512))
