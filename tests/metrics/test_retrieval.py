import json
import random
import subprocess
import sys
from itertools import pairwise

import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from tests.metrics.scores import SCRIPTS, score

RANKED = ["mrr", "ndcg", "hit_rate"]
ON_TEXT = [*RANKED, "passage_recall", "non_llm_context_recall", "non_llm_context_precision"]
ON_IDS = [*RANKED, "id_based_context_recall", "id_based_context_precision"]
GOLD = "The mill grinds rye from October until the thaw."
ids = st.lists(st.integers(0, 11).map(str), min_size=1, max_size=8, unique=True)


def prose(seed, count=30, script=SCRIPTS[0]):
    (letters, space), chance = script, random.Random(seed)
    return space.join("".join(chance.choices(letters, k=chance.randint(2, 7))) for _ in range(count))


def on_text(name, passages, golds, **options):
    return score(name, options, retrieved_contexts=passages, reference_contexts=golds)


def on_ids(name, retrieved, golds, **options):
    return score(name, options, retrieved_context_ids=retrieved, reference_context_ids=golds)


@given(ids, ids, st.integers(1, 9))
def test_the_rank_metrics_equal_trec_eval_on_ids_and_on_passages(retrieved, golds, k):
    def trec(measure, ranking):
        evaluator = pytrec_eval.RelevanceEvaluator({"q": dict.fromkeys(golds, 1)}, {measure})
        (value,) = evaluator.evaluate({"q": {id: -rank for rank, id in enumerate(ranking)}})["q"].values()
        return pytest.approx(value, abs=1e-6)

    passages, gold_passages = (
        [f"This is what the handbook says on page {id}" for id in side] for side in (retrieved, golds)
    )
    for name, options, expected in [
        ("mrr", {}, trec("recip_rank", retrieved)),
        ("mrr", {"k": k}, trec("recip_rank", retrieved[:k])),
        ("ndcg", {}, trec("ndcg", retrieved)),
        ("ndcg", {"k": k}, trec(f"ndcg_cut.{k}", retrieved)),
        ("hit_rate", {"k": k}, trec(f"success.{k}", retrieved)),
    ]:
        assert on_ids(name, retrieved, golds, **options) == expected
        assert on_text(name, passages, gold_passages, **options) == expected


@given(ids, st.sampled_from(SCRIPTS))
def test_the_gold_items_are_best_and_losing_them_from_the_top_never_raises_a_score(golds, script):
    rankings = [[f"other{id}" for id in golds[:lost]] + golds[lost:] for lost in range(len(golds) + 1)]
    texts = [[prose(id, script=script) for id in ranking] for ranking in rankings]

    falls = [[on_ids(name, ranking, golds) for ranking in rankings] for name in ON_IDS]
    falls += [[on_text(name, passages, texts[0]) for passages in texts] for name in ON_TEXT]

    for values in falls:
        assert values == sorted(values, reverse=True)
        assert (values[0], values[-1]) == (1, 0)


@given(st.sampled_from(SCRIPTS), st.integers(0, 99), st.integers(12, 300), st.integers(0, 10), st.booleans())
def test_passage_recall_does_not_move_when_the_same_text_is_cut_differently(
    script, seed, size, overlap, is_reversed
):
    before, found, lost, after = (prose(seed * 4 + part, script=script) for part in range(4))
    text, golds = f"{before} {found} {after}", [found, lost]
    chunks = [text[start : start + size + overlap] for start in range(0, len(text), size)]

    whole = on_text("passage_recall", [text], golds)

    assert 0.4 < whole < 0.6
    assert on_text("passage_recall", chunks[:: -1 if is_reversed else 1], golds) == whole


def test_passage_recall_is_the_share_of_the_gold_text_within_the_first_k():
    passages = ["Geese winter on the marsh. THE MILL GRINDS RYE", "from October until the thaw"]

    assert on_text("passage_recall", passages, [GOLD], k=1) == pytest.approx(16 / 39)
    assert on_text("passage_recall", passages, [GOLD]) == 1


@pytest.mark.parametrize("name", ON_TEXT)
def test_a_chunk_that_holds_the_gold_passages_has_retrieved_them(name):
    chunk = f"{prose(1)} {GOLD.upper().replace(' ', chr(10))} {prose(2)} {prose(3)}"

    assert on_text(name, [chunk], [GOLD, prose(2), " "]) == 1


@pytest.mark.parametrize("name", ON_TEXT)
def test_so_have_small_chunks_that_were_cut_from_it(name):
    gold = prose(1, count=60)
    cuts = [0, 71, 150, 222, len(gold)]

    assert on_text(name, [gold[start:end] for start, end in pairwise(cuts)], [gold]) == 1


def test_a_chunk_is_relevant_when_it_shares_half_with_the_gold_passage():
    gold = prose(1, count=100)

    def is_relevant(chunk):
        return on_text("hit_rate", [chunk], [gold])

    assert is_relevant(f"{prose(2, count=5)} {gold[:90]}")
    assert is_relevant(f"Handbook, chapter two: {gold[100:450]} (see above)")
    assert not is_relevant(f"{prose(2)} {gold[:40]}")
    assert not is_relevant(gold.split()[3])


@pytest.mark.parametrize("name", ["non_llm_context_recall", "non_llm_context_precision"])
def test_a_threshold_includes_its_bound(name):
    assert on_text(name, [GOLD], [GOLD], threshold=1) == 1
    assert on_text(name, ["abzzzzzzzz"], ["abcdefghij"], threshold=0.2) == 1
    assert on_text(name, ["abzzzzzzzz"], ["abcdefghij"], threshold=0.21) == 0


def test_a_repeated_id_takes_a_rank_and_gains_nothing():
    assert on_ids("ndcg", ["a", "a", "b"], ["a", "b"]) == on_ids("ndcg", ["a", "x", "b"], ["a", "b"]) < 1


def test_passages_are_used_where_the_application_gives_no_ids():
    gold = {"reference_context_ids": ["a"], "reference_contexts": [GOLD]}

    assert score("mrr", retrieved_contexts=["Geese.", GOLD], **gold) == 0.5
    assert score("mrr", retrieved_contexts=[], **gold) == 0
    assert score("mrr", retrieved_contexts=[GOLD]) is None


def test_a_run_of_retrieval_metrics_imports_nothing_heavy(project):
    row = {"user_input": "When?", "retrieved_contexts": ["Geese.", GOLD], "reference_contexts": [GOLD]}
    project.write(rows=[row], metrics=[*RANKED, "passage_recall"])
    program = "import sys, json; from ragas_action.cli import main\n"
    program += "try: main(['run'])\nfinally: print(json.dumps(list(sys.modules)))"

    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)

    assert not {"ragas", "openai", "numpy", "pandas"} & set(json.loads(run.stdout.splitlines()[-1]))


@given(ids, st.dictionaries(st.integers(0, 11).map(str), st.integers(1, 4), min_size=1), st.integers(1, 9))
def test_graded_ndcg_equals_trec_eval(retrieved, grades, k):
    evaluator = pytrec_eval.RelevanceEvaluator({"q": grades}, {"ndcg", f"ndcg_cut.{k}"})
    trec = evaluator.evaluate({"q": {id: -rank for rank, id in enumerate(retrieved)}})["q"]
    row = {
        "retrieved_context_ids": retrieved,
        "reference_context_ids": [*grades],
        "reference_context_grades": grades,
    }

    assert score("ndcg", **row) == pytest.approx(trec["ndcg"], abs=1e-6)
    assert score("ndcg", {"k": k}, **row) == pytest.approx(trec[f"ndcg_cut_{k}"], abs=1e-6)


@pytest.mark.parametrize("name", ON_TEXT)
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("rye", "only rye"),
        ("October", "autumn"),
        (" the thaw", " thaw"),
        ("grinds", "crushes"),
        ("The", "Our"),
        ("thaw", "spring"),
    ],
)
def test_a_lightly_edited_quotation_is_still_the_gold_passage(name, old, new):
    edited, more = GOLD.replace(old, new), "Visitors may watch from the gallery above the stones."

    assert on_text(name, [f"{prose(1)}. {edited} {prose(2)}"], [GOLD]) == 1
    assert on_text(name, [edited], [GOLD]) == 1
    assert on_text(name, [more, edited], [f"{GOLD} {more}"]) == 1


def test_a_passage_of_the_same_template_or_boilerplate_is_another_passage():
    def rank(gold, *passages):
        return on_text("mrr", list(passages), [gold])

    assert rank(GOLD, GOLD.replace("October", "March")) == 0
    assert rank(GOLD, GOLD.replace("rye", "oats").replace("mill", "farm")) == 0
    assert rank(GOLD, GOLD.replace("rye", "oats"), GOLD) == 0.5
    assert rank(GOLD, GOLD.replace("rye", "oats"), GOLD.replace("rye", "spelt")) == 0
    notice, other = prose(1, count=70), "Geese winter on the marsh behind our old church."
    assert rank(f"{notice} {GOLD}", f"{notice} {other}") == 0
    assert rank(f"{GOLD} {notice}", f"{other} {notice}") == 0


@pytest.mark.parametrize("has_target", [False, True])
def test_ids_that_can_never_match_are_an_error_and_losing_all_hits_is_a_regression(project, has_target):
    def run(form, command="run"):
        rows = [
            {
                "id": f"q{n}",
                "user_input": f"Q{n}?",
                "reference_context_ids": [f"p{n}.md"],
                "retrieved_context_ids": [form.format(n)],
            }
            for n in range(8)
        ]
        (project.folder / "answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
        target = {"target": {"file": "answers.jsonl"}} if has_target else {}
        return project.write(rows=rows, metrics=["mrr"], baseline={"path": "b.json"}, **target).run(
            command=command
        )

    assert "No retrieved id equals any gold id" in run("p{}.md#2").error.what
    run("p{}.md", "baseline")
    assert run("other{}.md").verdict == "fail"


@given(st.integers(0, 99), st.integers(1, 28), st.sampled_from([["new"], []]), st.integers(0, 1))
def test_any_one_word_of_a_long_sentence_may_be_added_removed_or_changed(seed, place, added, removed):
    gold = prose(seed).split()
    edited = " ".join([prose(100), *gold[:place], *added, *gold[place + removed :], prose(101)])

    assert [on_text(name, [edited], [" ".join(gold)]) for name in ON_TEXT] == [1] * len(ON_TEXT)
