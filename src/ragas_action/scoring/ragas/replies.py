"""What ragas's prompts get back: whether a reply is usable, and the claims and reasons in it."""

import json
from collections.abc import Container, Iterator, Sequence
from typing import Any, Literal, NamedTuple

from ragas_action.judge.replies import BadReply
from ragas_action.metrics.resolve import Metric, rubric_scale
from ragas_action.result.rows import Evidence
from ragas_action.scoring.backend import Inputs

Json = dict[str, Any]

# A reply's schema: its list that must match a list of the prompt's input, item for item.
COUNTED = {
    "NLIStatementOutput": ("statements", "statements"),
    "StatementFaithfulnessOutput": ("statements", "statements"),
    "AnswersGenerated": ("answers", "questions"),
    "TopicClassificationOutput": ("classifications", "topics"),
    "_TranslatedStrings": ("statements", "statements"),
}
_FLAGS = ("verdict", "attributed", "noncommittal")


def given_in(prompt: str) -> Json:
    """The input that ragas wrote at the end of its prompt. JSON text holds no bare line break."""
    if prompt.endswith("]"):
        return {"statements": json.loads(prompt.partition("\nStatements to translate:\n")[2])}
    given: Json = json.loads(prompt.rpartition("\ninput: ")[2].rpartition("\nOutput:")[0])
    return given


def check(metric: Metric, schema: str, given: Json, reply: Json) -> None:
    if schema in COUNTED:
        got, wanted = len(reply[COUNTED[schema][0]]), len(given[COUNTED[schema][1]])
        if got != wanted:
            raise BadReply(f"it gave {got} verdicts where {wanted} were asked for")
    if schema == "ClassificationWithReason" and not any(reply.values()):
        raise BadReply("it classified no statement")
    listed = [item for value in reply.values() if isinstance(value, list) for item in value]
    flags = [
        part[key] for part in (reply, *listed) if isinstance(part, dict) for key in _FLAGS if key in part
    ]
    if any(str(flag) not in ("0", "1") for flag in flags + reply.get("answers", [])):
        raise BadReply("it gave a verdict other than 0 or 1")
    for key in ("rating", "score"):
        if key in reply and (allowed := _allowed(metric, schema, given)) and reply[key] not in allowed:
            raise BadReply(f"its {key} was not on the scale")


def foregone(schema: str, given: Json) -> Json | None:
    """The reply where there is nothing to judge: a blank passage supports nothing."""
    if not given.get("context", "x").strip():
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
