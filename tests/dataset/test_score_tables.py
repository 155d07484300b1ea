from pathlib import Path

import pandas as pd
import pytest

from ragas_action.report.spreadsheet import write_rows
from ragas_action.result.io import write_result
from ragas_action.score_tables import ScoreOptions, read_scores
from tests.dataset.files import load_rows, refusal

NAN = float("nan")
FRAME = pd.DataFrame(
    {
        "user_input": ["a", "b", "c", "-d"],
        "response": ["r", "", "r", "r"],
        "retrieved_contexts": [["p"], ["p"], [], ["p"]],
        "reference": ["g", "g", "g", None],
        "faithfulness": [0.5, NAN, NAN, NAN],
        "noise_sensitivity(mode=relevant)": [0.25, NAN, 0.0, NAN],
    }
)


def read(text, like=None, **options):
    Path("scores.csv").write_text(text)
    return read_scores(Path("scores.csv"), ScoreOptions(**options), like or {})


def scores(result):
    return {row.id: row.scores for row in result.rows}


def test_ragass_table_gives_one_result_however_it_was_saved():
    FRAME.to_csv("a.csv")
    FRAME.to_csv("b.csv", index=False, sep=";", decimal=",", na_rep="NaN")
    FRAME.to_excel("a.xlsx")
    FRAME.to_json("a.jsonl", orient="records", lines=True)
    expected = read_scores(FRAME)
    for source in (*map(Path, ["a.csv", "b.csv", "a.xlsx", "a.jsonl"]), pd.read_csv("a.csv")):
        result = read_scores(source)
        assert (result.metrics, scores(result), result.notes) == (expected.metrics, scores(expected), [])
    noise = expected.metrics["noise_sensitivity"]
    assert (noise.type, noise.lower_is_better, noise.scorer) == ("noise_sensitivity", True, "")
    assert expected.rows[0].id == load_rows({"question": "a"}).rows[0].id


def test_a_nan_is_worst_after_an_empty_answer_and_otherwise_missing():
    rows = read_scores(FRAME).rows
    assert [list(row.scores.values()) for row in rows] == [[0.5, 0.25], [0, 1], [0, 0], [None, None]]
    states = [[cell.state for cell in row.cells.values()] for row in rows]
    assert states == [[], ["empty", "empty"], ["empty"], ["failed", "not_applicable"]]


def test_custom_scores_are_gated_and_other_numbers_are_not():
    result = read(
        "id,polite,helpfulness,toxicity,recall_at_k,tone_score,latency,faithfulness_tokens,docID,views,cached\n"
        "1,pass,4,0.1,0.5,,0.3,9,1,500,True\n",
        lower_is_better=["Toxicity"],
    )
    kinds = {name: (metric.scale[1], metric.lower_is_better) for name, metric in result.metrics.items()}
    assert kinds == {
        "polite": (1, False),
        "helpfulness": (5, False),
        "toxicity": (1, True),
        "recall_at_k": (1, False),
        "tone_score": (1, False),
    }
    assert "not gated: 'latency', 'faithfulness_tokens', 'docID', 'views', 'cached'" in result.notes[0]


@pytest.mark.parametrize("key", ["id", "task_id"])
def test_an_id_and_scores_are_enough(key):
    assert scores(read(f"{key},Faithfulness\n007,85%\n")) == {"007": {"faithfulness": 0.85}}


def test_our_own_tables_are_read_back():
    result = read_scores(FRAME.assign(pages=3))
    write_rows(result, Path("rows.csv"))
    for source in (Path("rows.csv"), result.to_pandas()):
        again = read_scores(source)
        assert (again.metrics, scores(again)) == (result.metrics, scores(result))
        assert again.rows[3].user_input == "-d"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,faithfulness\n1,1\n1,0\n", "line 3: The id '1' is already that of line 2"),
        ("id,faithfulness\n1,timeout\n", "line 2, column 'faithfulness': This score is not a number"),
        ("id,faithfulness\n1,85\n", "85 is not a score of faithfulness"),
        ("id,faithfulness\n1,1\n,0.5\n", "line 3: This row has no id and no question"),
        (",faithfulness\n0,1\n", "holds means, not rows"),
        (",faithfulness\n0,1\n1,1\n", "cannot be paired"),
        ("metric,score\nfaithfulness,0.9\nanswer_relevancy,0.8\n", "holds means, not rows"),
        (",0\nfaithfulness,0.9\nanswer_relevancy,0.8\n", "holds means, not rows"),
        ("id,metric,value\n1,faithfulness,1\n2,faithfulness,0\n", "a line for each score"),
        ("id,pii_leak\n1,0.9\n", "--lower-is-better pii_leak"),
        ("id,tone_score\n1,0.9\n", "--higher-is-better tone_score"),
        ("id,recall_error\n1,0.9\n", "higher or a lower score"),
        ("id,context_recall,Context Recall\n1,1,0\n", "are context_recall"),
        ("question,latency\nq,1\n", "No column holds scores"),
        ("id,faithfulness\n", "has no rows"),
    ],
)
def test_a_table_that_would_give_a_wrong_verdict_is_refused(text, message):
    assert message in refusal(read, text)


def test_a_mean_typed_below_the_rows_is_not_a_row():
    result = read("user_input,faithfulness\na,1\nb,0\nAverage:,0.5\n")
    assert [row.user_input for row in result.rows] == ["a", "b"]
    assert "Line 4" in result.notes[0]


@pytest.mark.parametrize(
    ("column", "name"),
    [
        ("Context Recall", "context_recall"),
        ("llm_context_recall", "context_recall"),
        ("ragas/contextRecall", "context_recall"),
        ("factual_correctness(mode=f1)", "factual_correctness"),
        ("Factual Correctness(mode=recall)", "factual_correctness(mode=recall)"),
        ("noise_sensitivity(mode=irrelevant)", "noise_sensitivity_irrelevant"),
    ],
)
def test_any_spelling_is_the_same_metric(column, name):
    assert list(read(f"id,{column}\n1,1\n").metrics) == [name]


def test_another_tools_correctness_keeps_its_own_scale():
    assert read("id,correctness\n1,4.5\n2,1\n").metrics["correctness"].scale[1] == 5


def test_a_score_takes_its_name_and_direction_from_the_other_side():
    base = read("id,pii_leak\n1,4\n", lower_is_better=["PII leak"])
    assert read("id,PII Leak\n1,0\n", like=base.metrics).metrics == base.metrics


def test_columns_are_mapped_ignored_or_chosen():
    text = "Frage,faithfulness,pii_leak,tone\nq,1,0,1\n"
    mapped = ["user_input=Frage", "pii_leak=extra"]
    assert list(read(text, columns=mapped, higher_is_better=["tone"]).metrics) == ["faithfulness", "tone"]
    assert list(read(text, columns=[mapped[0], "tone,Faithfulness"]).metrics) == ["faithfulness", "tone"]
    assert "which the table lacks" in refusal(read, text, columns=["tones"])


def test_a_column_that_the_comparison_does_not_need_cannot_stop_it():
    result = read("questions,retrieved_docs,doc_mrr\nq,\"[Document(id=ab12, content: 'The ...')]\",0.5\n")
    assert result.rows[0].scores == {"doc_mrr": 0.5}
    assert "'retrieved_docs' was ignored" in result.notes[-1]


def test_rows_csv_takes_its_directions_from_the_result_beside_it():
    result = read("id,wordy\n1,0.5\n", lower_is_better=["wordy"])
    write_rows(result, Path("rows.csv"))
    assert "--lower-is-better wordy" in refusal(read_scores, Path("rows.csv"))
    write_result(result, Path("result.json"))
    assert read_scores(Path("rows.csv")).metrics["wordy"].lower_is_better


def test_a_comma_that_may_mark_thousands_is_refused_unless_the_column_shows_otherwise():
    def first(column, other):
        result = read(f"id;{column}\na;1,000\nb;{other}\n", higher_is_better=[column])
        return result.rows[0].scores[column]

    assert "thousands or decimals" in refusal(first, "words", "950")
    assert first("words", "0,750") == first("faithfulness", "0") == 1
    for typed in ("1,000%", "１，０００"):
        assert "thousands or decimals" in refusal(read, f"id;lift\na;{typed}\n", higher_is_better=["lift"])


def test_a_point_among_decimal_commas_may_mark_thousands_and_a_half_readable_column_is_named():
    text = "id;faithfulness;word_accuracy\na;{};{}\nb;1;950\n"
    assert "line 2, column 'word_accuracy': This point" in refusal(read, text.format("0,5", "1.200"))
    assert read(text.format("0.5", "1.200")).rows[0].scores["word_accuracy"] == 1.2
    assert "not gated: 'word_accuracy'" in read(text.format("0,5", "1 200")).notes[0]
    named = {"higher_is_better": ["word_accuracy"]}
    assert "not a number" in refusal(read, text.format("0,5", "1 200"), **named)
