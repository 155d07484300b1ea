import shutil

import pytest

from tests.evals import damaged, golden, scores
from tests.local_judge.tiny import write_model

GERMAN = {
    "user_input": "Wann fährt die Fähre?",
    "response": "Die Fähre fährt um zehn Uhr.",
    "reference": "Sie fährt um zehn Uhr.",
    "retrieved_contexts": ["Im Winter fährt die Fähre nur einmal am Tag, und zwar um zehn Uhr."],
}


@pytest.fixture
def local(project):
    write_model(project.folder / "tiny")

    def run(rows, *args, model="tiny", **config):
        config |= {"dataset": "golden.jsonl", "judge": {"provider": "local", "model": model}}
        (project.folder / "ragas.yml").write_text(repr(config))
        project.set_rows(rows)
        return project.run(*args)

    return run


def test_a_keyless_suite_names_each_sentence_and_its_source(local):
    result = local(damaged(golden(3), 1))
    assert (result.verdict, list(result.metrics)) == ("pass", ["local_faithfulness", "local_context_recall"])
    invented, *right = scores(result, "local_faithfulness")
    assert invented < 0.5 <= min(right)
    first = result.rows[1].cells["local_faithfulness"].evidence[0]
    assert (first.text, first.reason, first.rank) == ("Lighthouse L2x burns 14 litres nightly.",) * 2 + (1,)
    assert result.rows[1].cells["local_context_recall"].evidence[0].kind == "reference_claim"


def test_a_score_does_not_depend_on_the_other_rows(local, project):
    among_others = local(golden(6)).rows[4].scores
    shutil.rmtree(project.folder / ".ragas")
    assert local(golden(6)[4:5]).rows[0].scores == among_others


def test_scores_follow_the_weights_and_not_the_folders_name(local, project):
    local(golden(2))
    write_model(project.folder / "copy")
    assert local(golden(2), model="copy").usage.scores_computed == 0
    write_model(project.folder / "copy", seed=1)
    assert local(golden(2), model="copy").usage.scores_computed == 4


def test_a_refusal_has_no_claims(local):
    rows = golden(2)
    rows[0]["response"] = "I'm sorry, I don't have that information."
    cell = local(rows).rows[0].cells["local_faithfulness"]
    assert cell.state == "no_claims"


def test_a_set_in_another_language_is_an_error_that_says_so(local, project):
    assert local([GERMAN]).verdict == "error"
    assert "English only" in project.last.output


def test_a_row_in_another_language_has_no_score(local):
    row = local([*golden(30), GERMAN]).rows[-1]
    assert row.scores["local_faithfulness"] is None
    assert "English only" in row.cells["local_faithfulness"].cause


def test_what_the_model_cannot_read_whole_is_not_cut(local):
    rows = golden(1)
    rows[0]["response"] = "Lighthouse " + "burns oil and " * 30
    cell = local(rows).rows[0].cells["local_faithfulness"]
    assert (cell.state, "more tokens" in cell.cause) == ("refused", True)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"model_type": "bert"}, "not a DeBERTa-v3"),
        ({"pos_att_type": ["c2p"]}, "pos_att_type"),
        ({"max_relative_positions": 64}, "max_relative_positions"),
        ({"pooler_hidden_act": "tanh"}, "pooler_hidden_act"),
        ({"id2label": {"0": "LABEL_0"}}, "'entailment'"),
    ],
)
def test_another_kind_of_model_is_an_error(local, project, config, message):
    write_model(project.folder / "other", **config)
    assert local(golden(1), model="other").verdict == "error"
    assert message in project.last.output


def test_a_missing_folder_is_not_looked_for_on_the_hub(local, project):
    assert local(golden(1), model="./judge").verdict == "error"
    assert "no such folder" in project.last.output
