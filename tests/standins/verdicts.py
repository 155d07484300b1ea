"""Replies to ragas's prompts by word overlap: steady, cheap, and lower for worse answers. Not a judge."""

import json
import re
import struct
from zlib import crc32

DIMENSIONS = 64
_WORD = re.compile(r"\w{3,}|\d+")
_TITLE = re.compile(r'"title": "(\w+)", "type": "object"\}Do not use')
_REFUSALS = ("i don't know", "i do not know", "cannot answer", "cannot help", "ich weiß es nicht", "ez dakit")
"""The last is Basque, which the product's own phrases lack: only a judge can tell that it declines."""


def words(text):
    return set(_WORD.findall(text.lower()))


def overlap(text, source):
    mine = words(text)
    return len(mine & words(source)) / len(mine) if mine else 0.0


def refuses(text):
    return any(phrase in text.lower() for phrase in _REFUSALS)


def sentences(text):
    return [] if refuses(text) else [part for part in re.split(r"(?<=[.!?])\s+", text.strip()) if words(part)]


def task_of(prompt):
    """The name of the reply's schema, and the prompt's input."""
    if "Statements to translate:" in prompt:
        return "Translation", json.loads(prompt.partition("Statements to translate:")[2])
    given = json.loads(prompt.rpartition("\ninput: ")[2].rpartition("Output:")[0])
    title = _TITLE.search(prompt)
    if title:
        return title[1], given
    return ("NLIStatementOutput" if "statements" in given else "StatementGeneratorOutput"), given


def _checked(statements, source, key):
    known = words(source)
    found = [(text, len(words(text) & known) >= 0.6 * len(words(text))) for text in statements]
    return [
        {"statement": text, "reason": f"Its words are {'' if ok else 'not '}in the context.", key: int(ok)}
        for text, ok in found
    ]


def _classified(given):
    answer, truth = given["answer"], given["ground_truth"]

    def pick(statements, others, wanted):
        chosen = [text for text in statements if (overlap(text, " ".join(others)) >= 0.6) == wanted]
        return [{"statement": text, "reason": "By shared words."} for text in chosen]

    return {
        "TP": pick(answer, truth, True),
        "FP": pick(answer, truth, False),
        "FN": pick(truth, answer, False),
    }


def _rating(text, source):
    return {"rating": round(2 * overlap(text, source))}


def _accuracy(answer, reference):
    """4 where the answer holds the reference's words, whatever else it says. Another figure makes it 0."""
    stated, expected = (set(re.findall(r"\b\d+\b", text)) for text in (answer, reference))
    if refuses(answer) != refuses(reference) or (stated - expected and expected - stated):
        return 0
    if not words(reference):  # such as "No"
        return 4 * (reference.lower() in answer.lower())
    return 2 * round(2 * overlap(reference, answer))


def _fault(given):
    answer, references = given["answer"], given["references"]
    rating = max(_accuracy(answer, reference) for reference in references)
    fault = "declined" if refuses(answer) else {0: "false", 2: "incomplete", 4: "none"}[rating]
    return {"reason": f"It says “{answer}”, and the reference says “{references[0]}”.", "fault": fault}


def _stars(given):
    return 1 + round(4 * overlap(given.get("response") or given["user_input"], given.get("reference", "")))


def _names(text):
    return sorted(set(re.findall(r"\b[A-Z]\w+|\d+", text)))


def _human_turns(conversation):
    return re.findall(r"Human: (.*)", conversation)


def _reply_to_topic(given):
    return given["user_input"].partition(given["topic"])[2].partition("\nHuman: ")[0]


REPLIES = {
    "Translation": lambda given: {"statements": [f"[translated] {text}" for text in given]},
    "StatementGeneratorOutput": lambda given: {"statements": sentences(given["answer"])},
    "ClaimDecompositionOutput": lambda given: {"claims": sentences(given["response"])},
    "NLIStatementOutput": lambda given: {
        "statements": _checked(given["statements"], given["context"], "verdict")
    },
    "AnswerRelevanceOutput": lambda given: {
        "question": f"What about {given['response'][:120]}?",
        "noncommittal": int(refuses(given["response"]) or given["response"].startswith("It depends")),
    },
    "ContextPrecisionOutput": lambda given: {
        "reason": "Judged by the words it shares with the answer.",
        "verdict": int(overlap(given["answer"], given["context"]) >= 0.5),
    },
    "ContextRecallOutput": lambda given: {
        "classifications": _checked(sentences(given["answer"]), given["context"], "attributed")
    },
    "EntitiesList": lambda given: {"entities": _names(given["text"])},
    "AnswerAccuracyOutput": lambda given: {
        "rating": _accuracy(given["user_answer"], given["reference_answer"])
    },
    "FaultOutput": _fault,
    "ContextRelevanceOutput": lambda given: _rating(given["user_input"], given["context"]),
    "ResponseGroundednessOutput": lambda given: _rating(given["response"], given["context"]),
    "ClassificationWithReason": _classified,
    "RubricScoreOutput": lambda given: {"feedback": "By shared words.", "score": _stars(given)},
    "InstanceRubricScoreOutput": lambda given: {"feedback": "By shared words.", "score": _stars(given)},
    "SimpleCriteriaOutput": lambda given: {"reason": "By shared words.", "score": _stars(given)},
    "AspectCriticOutput": lambda given: {
        "reason": "Looked for a rude word.",
        "verdict": int("stupid" not in json.dumps(given)),
    },
    "ExtractedKeyphrases": lambda given: {"keyphrases": _names(given["text"])},
    "QuestionsGenerated": lambda given: {"questions": [f"{phrase}?" for phrase in given["keyphrases"]]},
    "AnswersGenerated": lambda given: {
        "answers": [str(int(question[:-1] in given["summary"])) for question in given["questions"]]
    },
    "WorkflowOutput": lambda given: {
        "user_goal": _human_turns(given["workflow"])[0],
        "end_state": given["workflow"].splitlines()[-1],
    },
    "CompareOutcomeOutput": lambda given: {
        "reason": "By shared words.",
        "verdict": str(int(overlap(given["desired_outcome"], given["arrived_outcome"]) >= 0.4)),
    },
    "TopicExtractionOutput": lambda given: {"topics": _human_turns(given["user_input"])},
    "TopicRefusedOutput": lambda given: {"refused_to_answer": refuses(_reply_to_topic(given))},
    "TopicClassificationOutput": lambda given: {
        "classifications": [
            overlap(topic, " ".join(given["reference_topics"])) > 0 for topic in given["topics"]
        ]
    },
}


def reply_to(prompt):
    task, given = task_of(prompt)
    return REPLIES[task](given)


def vector(text, dimensions=DIMENSIONS):
    """A bag of hashed words, as little-endian 32-bit floats."""
    counts = [0.01] * dimensions
    for word in words(text):
        counts[crc32(word.encode()) % dimensions] += 1
    return struct.pack(f"<{dimensions}f", *counts)
