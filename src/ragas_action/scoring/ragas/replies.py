"""Checks the judge's replies to ragas's prompts, and collects the claims and reasons in them."""

import json
from collections.abc import Container, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ragas_action.judge.replies import BadReply
from ragas_action.metrics.resolve import Metric, rubric_scale
from ragas_action.result.rows import Evidence
from ragas_action.scoring.backend import Inputs

Json = dict[str, Any]

# By the name of a reply's schema: a list in the reply, and the list in the prompt that it must be as long as.
COUNTED = {
    "NLIStatementOutput": ("statements", "statements"),
    "StatementFaithfulnessOutput": ("statements", "statements"),
    "AnswersGenerated": ("answers", "questions"),
    "TopicClassificationOutput": ("classifications", "topics"),
    "_TranslatedStrings": ("statements", "statements"),
}
_VERDICT_KEYS = ("verdict", "attributed", "noncommittal")


def prompt_input(prompt: str) -> Json:
    """Read back the JSON input that ragas wrote at the end of its prompt.

    A row's text cannot be taken for the markers around it, since JSON escapes line breaks.
    """
    if prompt.endswith("]"):  # the prompt that translates other prompts
        return {"statements": json.loads(prompt.partition("\nStatements to translate:\n")[2])}
    given: Json = json.loads(prompt.rpartition("\ninput: ")[2].rpartition("\nOutput:")[0])
    return given


def check(metric: Metric, schema: str, given: Json, reply: Json) -> None:
    """Raise BadReply if the reply has the wrong number of verdicts, or one that is out of range."""
    if schema in COUNTED:
        in_reply, in_prompt = COUNTED[schema]
        got, wanted = len(reply[in_reply]), len(given[in_prompt])
        if got != wanted:
            raise BadReply(f"it gave {got} verdicts where {wanted} were asked for")
    if schema == "ClassificationWithReason" and not any(reply.values()):
        raise BadReply("it classified no statement")
    if any(str(verdict) not in ("0", "1") for verdict in _verdicts_in(reply)):
        raise BadReply("it gave a verdict other than 0 or 1")
    for key in ("rating", "score"):
        if key in reply and (allowed := _allowed(metric, schema, given)) and reply[key] not in allowed:
            raise BadReply(f"its {key} was not on the scale")


def _verdicts_in(reply: Json) -> Iterator[object]:
    """Every value in the reply that must be 0 or 1."""
    for key, value in reply.items():
        if key in _VERDICT_KEYS:
            yield value
        elif key == "answers":
            yield from value
        elif isinstance(value, list):
            for item in value:
                if isinstance(item, dict):
                    yield from _verdicts_in(item)


def reply_without_asking(schema: str, given: Json) -> Json | None:
    """Return the reply for a blank passage, which supports nothing. None means that the judge is needed."""
    if "context" not in given or given["context"].strip():
        return None
    unsupported = {"reason": "The passage is blank.", "verdict": 0}
    if schema == "ContextPrecisionOutput":
        return unsupported
    if schema == "StatementFaithfulnessOutput":
        return {"statements": [{"statement": text, **unsupported} for text in given["statements"]]}
    return None


def _allowed(metric: Metric, schema: str, given: Json) -> Container[int] | None:
    if schema == "AnswerAccuracyOutput":
        return (0, 2, 4)
    if schema in ("ContextRelevanceOutput", "ResponseGroundednessOutput"):
        return (0, 1, 2)
    scale = metric.scale if metric.has_known_scale else rubric_scale(given.get("rubrics", ()))
    return range(int(scale[0]), int(scale[1]) + 1) if scale else None


class Exchange(NamedTuple):
    schema: str
    given: Json
    reply: Json


def evidence_in(exchanges: Sequence[Exchange], inputs: Inputs) -> list[Evidence]:
    """List the claims, verdicts and reasons that the report shows for one score, each once."""
    findings: list[Evidence] = []
    for place in range(len(exchanges)):
        findings += [finding for finding in _findings(exchanges, place, inputs) if finding not in findings]
    return findings


def _findings(exchanges: Sequence[Exchange], place: int, inputs: Inputs) -> Iterator[Evidence]:
    schema, given, reply = exchanges[place]
    match schema:
        case "NLIStatementOutput":
            of_reference = "reference" in inputs and given["context"] != inputs["reference"]
            yield from _claims("reference_claim" if of_reference else "claim", reply["statements"], "verdict")
        case "StatementFaithfulnessOutput" if place == len(exchanges) - 1:  # the answer against the reference
            yield from _claims("claim", reply["statements"], "verdict")
        case "ContextRecallOutput":
            yield from _claims("reference_claim", reply["classifications"], "attributed")
        case "ContextPrecisionOutput":
            yield Evidence(kind="passage", rank=place + 1, ok=bool(reply["verdict"]), reason=reply["reason"])
        case "AnswerRelevanceOutput":
            reason = "The answer is evasive." if reply["noncommittal"] else ""
            yield Evidence(
                kind="question", text=reply["question"], ok=not reply["noncommittal"], reason=reason
            )
        case "EntitiesList" if place == 1:
            for entity in exchanges[0].reply["entities"]:
                yield Evidence(kind="reference_claim", text=entity, ok=entity in reply["entities"])
        case "ClassificationWithReason":
            yield from _claims("claim", reply["TP"], True)
            yield from _claims("claim", reply["FP"], False)
            yield from _claims("reference_claim", reply["FN"], False)
        case "AnswersGenerated":
            for question, answer in zip(given["questions"], reply["answers"], strict=True):
                yield Evidence(kind="reference_claim", text=question, ok=answer == "1")
        case "TopicClassificationOutput":
            refusals = (each for each in exchanges if each.schema == "TopicRefusedOutput")
            declined = {each.given["topic"] for each in refusals if each.reply["refused_to_answer"]}
            for topic, allowed in zip(given["topics"], reply["classifications"], strict=True):
                done = "declined" if topic in declined else "answered"
                text = f"“{topic}” is {'on' if allowed else 'off'} topic, and was {done}."
                yield Evidence(kind="note", text=text, ok=allowed != (topic in declined))
        case _ if "rating" in reply:
            top = 4 if schema == "AnswerAccuracyOutput" else 2
            yield Evidence(kind="note", text=f"Rated {reply['rating']} of {top}.", ok=reply["rating"] == top)
        case _ if why := reply.get("reason") or reply.get("feedback"):
            ok = bool(int(reply["verdict"])) if "verdict" in reply else None
            yield Evidence(kind="note", reason=why, ok=ok)


def _claims(
    kind: Literal["claim", "reference_claim"], items: list[Any], verdict: str | bool
) -> Iterator[Evidence]:
    """`verdict` is the key that holds each item's verdict, or the verdict of them all."""
    for item in items:
        ok = verdict if isinstance(verdict, bool) else bool(item[verdict])
        yield Evidence(kind=kind, text=item["statement"], ok=ok, reason=item["reason"])
