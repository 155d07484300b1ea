"""Which rows a change to the documents puts out of date, on real git."""

import textwrap
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.documents.changed import Collection, changes_since
from ragas_action.documents.formats import Document
from ragas_action.documents.review import Resting, coverage, put_out_of_date, uncovered
from ragas_action.documents.terms import sentences, terms
from ragas_action.git.remote import open_repository
from ragas_action.project import load_project, locate
from ragas_action.rows import Answer, Row
from tests.standins.git import SEALED, GitServer, Repo

FARE = "An adult return ticket costs 24 crowns at the kiosk."
LINK = "Book a cabin at [the office](http://a.test/office)."
LONG = "An adult ticket costs 24 crowns, and you can pay by card."
FERRY = f"""# The ferry

The ferry leaves from Pier 4 in the old harbour. {FARE} Boarding closes ten minutes before departure.

A child return ticket costs 12 crowns at the kiosk. Scooters stay ashore because of their batteries.
"""
CAMPING = "# Camping\n\nThe field has forty pitches, and a camper may stay for seven nights.\n"
ROW = Row(id="q1", user_input="What is the adult fare?", reference="24 crowns.", reference_contexts=[FARE])


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path)


def changes(repo, before, after, *, url=None, warn=pytest.fail, **env):
    """As a job sees a pull request: one commit, without the base's files."""
    base = repo.commit({"ragas.yml": "dataset: a.jsonl\nmetrics: mrr\ndocuments: docs/"} | before)
    clone = repo.checkout(repo.commit(after), url)
    with open_repository(clone, SEALED | env) as repository:
        return changes_since(base, Collection(load_project(locate(clone)), SEALED), repository, warn)


def review(repo, after, row=ROW, answer=None, before=None):
    seen = changes(repo, before or {"docs/ferry.md": FERRY, "docs/camping.md": CAMPING}, after)
    rows = [Resting.of(row, answer)]
    return put_out_of_date(rows, seen)[0], uncovered(rows, seen)


def edit(old, new, question, reference):
    row = Row(id="q1", user_input=question, reference=reference, reference_contexts=[old])
    name = "docs/ferry.md"
    before, after = ({name: Document(name, FERRY.replace(FARE, text))} for text in (old, new))
    return put_out_of_date([Resting.of(row, None)], SimpleNamespace(old=before, new=after, unchanged=[]))[0]


@pytest.mark.parametrize(
    ("old", "new", "question", "reference", "mended"),
    [
        (FARE, FARE.replace("24", "26"), "What is the adult fare?", "It is 24 crowns.", "It is 26 crowns."),
        (FARE, FARE.replace("crowns", "euros"), "What is the fare?", "24 crowns", "24 euros"),
        ("A day pass costs $5 on board.", "A day pass costs €5 on board.", "Pass?", "$5", None),
        (
            "To route through proxies, pass the `proxies` argument.",
            "To route through proxies, pass the `proxy` argument.",
            "How do I use proxies?",
            "Pass `proxies`.",
            "Pass `proxy`.",
        ),
        (
            "Pass proxies to the client.",
            "Pass proxy to the client.",
            "A proxy?",
            "Use proxies.",
            "Use proxy.",
        ),
        ("Dogs are allowed on deck.", "Dogs are not allowed on deck.", "Can I bring a dog?", "Yes.", None),
        ("Dogs travel free on deck.", "Dogs no longer travel free on deck.", "Dogs?", "On deck.", None),
        ("Dogs aren't allowed on deck.", "Dogs are allowed on deck.", "Can I bring a dog?", "No.", None),
        ("Dogs are allowed on the deck.", "Dogs are banned on the deck.", "Dogs?", "Yes.", None),
        ("Stay for seven nights at most.", "Stay for five nights at most.", "How long?", "7 nights", None),
        (
            "The last boat sails at 18:30.",
            "The last boat sails at 19:00.",
            "When?",
            "It sails at 6:30 pm",
            None,
        ),
        ("Adults pay 24 and children 12.", "Adults pay 12 and children 24.", "Adult fare?", "24", "12"),
        (
            "It sails Tuesdays and Fridays.",
            "It sails Thursdays and Fridays.",
            "When?",
            "Tuesdays",
            "Thursdays",
        ),
        (
            "Smaller bodies stay raw. Defaults to 500.",
            "Smaller bodies stay raw. Defaults to 900.",
            "What size is compressed?",
            "Over 500.",
            "Over 900.",
        ),
        ("成人往返票价为24元。", "成人往返票价为26元。", "票价是多少？", "24元", None),
        (FARE, "Grown-ups pay 30 for both ways.", "What is the adult fare?", "24 crowns.", None),
    ],
)
def test_a_changed_fact_puts_the_row_out_of_date(old, new, question, reference, mended):
    stale = edit(old, new, question, reference)

    assert not stale.only_quotation
    assert [(one.file, one.old, one.new) for one in stale.edits] == [("docs/ferry.md", old, new)]
    assert (stale.suggestion["reference"], stale.suggestion["reference_contexts"]) == (mended or new, [new])


@pytest.mark.parametrize(
    ("old", "new", "question", "reference"),
    [
        (FARE, FARE.replace("return", "standard return"), "What is the adult fare?", FARE),
        (FARE, FARE.replace("kiosk", "booth"), "What is the adult fare?", "24 crowns."),
        (FARE, "At the kiosk, an adult return ticket costs **24** crowns.", "Adult fare?", FARE),
        (FARE, FARE.replace("kiosk.", "kiosk, but dogs do not pay."), "Adult fare?", FARE),
        (LONG, LONG.replace(", and you", ". You"), "Adult fare?", LONG),
        (FARE, FARE.replace("24", "26"), "Where do I buy a ticket?", "At the kiosk."),
        (
            "The last boat leaves at 18:30.",
            "The last boat departs at 18:30.",
            "When does it leave?",
            "It leaves at 18:30.",
        ),
        (
            "Each deck is independant of it.",
            "Each deck is independent of it.",
            "Decks?",
            "They are independant.",
        ),
        ("Stay for seven nights at most.", "Stay for 7 nights at most.", "How long?", "Seven nights."),
        ("It carries 1000 cars a day.", "It carries 1,000 cars a day.", "How many?", "1000 cars"),
        (LINK, LINK.replace("http:", "https:"), "Where do I book?", LINK),
        (
            "It gives the name (e.g. a.jpg).",
            "It gives the name, or None if not known (e.g. a.jpg).",
            "What?",
            "Its name.",
        ),
        ("Dogs can't board the boat.", "Dogs cannot board the boat.", "Dogs?", "No."),
        ("Book [a cabin](a.md) online.", "Book [a cabin](b/c.md) online.", "Can I book?", "Yes."),
        ("Book [a cabin](http://a.test) online.", "Book [a cabin](https://b.test) online.", "Can I?", "Yes."),
    ],
)
def test_an_edit_that_changes_no_fact_of_the_row_does_not(old, new, question, reference):
    stale = edit(old, new, question, reference)

    assert stale is None or (stale.only_quotation and stale.suggestion["reference"] == reference)


@pytest.mark.parametrize(
    "after",
    [
        {"docs/ferry.md": None, "docs/travel/boat.md": FERRY},
        {"docs/camping.md": None, "docs/tents.md": CAMPING},
        {"docs/ferry.md": "\r\n\r\n".join(textwrap.fill(part, 20) for part in FERRY.split("\n\n"))},
        {"docs/ferry.md": FERRY.replace(FARE, ""), "docs/camping.md": f"{CAMPING}\n- {FARE}"},
        {"docs/ferry.md": None, "docs/a.md": FERRY.partition("A child")[0], "docs/b.md": FERRY[-102:]},
        {"docs/ferry.md": None, "docs/ferry.html": f"<p>{FERRY.replace('24', '<b>24</b>')}</p>"},
        {"docs/camping.md": CAMPING.replace("forty", "fifty")},
        {"README.md": "Another file, which says an adult return ticket costs 99 crowns."},
    ],
)
def test_moved_text_is_neither_out_of_date_nor_new(repo, after):
    assert review(repo, after) == (None, [])


@pytest.mark.parametrize("text", [FERRY.replace(FARE, ""), None])
def test_removed_text_is_not_taken_for_a_similar_sentence_that_stays(repo, text):
    stale, _ = review(repo, {"docs/ferry.md": text})

    assert (stale.removed, stale.suggestion) == (True, None)
    assert [(one.file, one.old, one.new) for one in stale.edits] == [("docs/ferry.md", FARE, None)]


def test_a_source_that_another_document_also_holds_stands(repo):
    before = {"docs/ferry.md": FERRY, "docs/faq.md": FARE}

    assert review(repo, {"docs/ferry.md": None}, before=before)[0] is None


def test_an_ignored_copy_does_not_keep_a_source_standing(repo):
    seen = changes(repo, {"docs/ferry.md": FERRY, ".gitignore": "built"}, {"docs/ferry.md": None})
    (seen.collection.top / "docs/built").mkdir(parents=True)
    (seen.collection.top / "docs/built/ferry.html").write_text(FERRY)

    assert put_out_of_date([Resting.of(ROW, None)], seen)[0].removed


def test_a_fact_that_changes_as_it_moves_is_shown_in_its_new_place(repo):
    stale, _ = review(repo, {"docs/ferry.md": None, "docs/boat.md": FERRY.replace("24", "26")})

    assert (stale.edits[0].file, stale.suggestion["reference"]) == ("docs/boat.md", "26 crowns.")


def test_the_suggested_row_keeps_the_rest_of_the_row(repo):
    row = ROW.replace(tags=["fares"], critical=True, must_contain=["24"], extra={"owner": "desk"})

    stale, _ = review(repo, {"docs/ferry.md": FERRY.replace("24", "26")}, row)

    kept = {"id": "q1", "tags": ["fares"], "critical": True, "must_contain": ["26"], "owner": "desk"}
    assert kept.items() <= stale.suggestion.items()


def test_a_row_that_was_out_of_date_before_is_not_blamed_on_the_change(repo):
    earlier = FERRY.replace("24", "26")

    assert not review(
        repo, {"docs/ferry.md": earlier + "\nMind the gap."}, before={"docs/ferry.md": earlier}
    )[0]


@pytest.mark.parametrize(
    ("row", "answer"),
    [
        (ROW.replace(reference_contexts=[FERRY]), None),
        (ROW.replace(reference_contexts=None), Answer(retrieved_contexts=[CAMPING, " ".join(FERRY.split())])),
        (ROW.replace(reference_contexts=None, reference="A return ticket for an adult is 24 crowns."), None),
    ],
)
@pytest.mark.parametrize(("old", "is_stale"), [("24", True), ("12", False), ("Pier 4", False)])
def test_a_row_rests_only_on_the_sentence_that_holds_its_answer(repo, row, answer, old, is_stale):
    stale, _ = review(repo, {"docs/ferry.md": FERRY.replace(old, "99")}, row, answer)

    assert bool(stale) == is_stale


def test_new_and_rewritten_documents_are_named_unless_a_row_rests_on_them(repo):
    after = {
        "docs/birds.md": "Puffins nest on the north cliffs.",
        "docs/camping.md": "# Camping\n\nTents are no longer welcome, since the field was flooded.",
        "docs/ferry.md": f"{FARE}\n\n" + "Everything else on this page was written anew by someone today.",
        "docs/logo.png": "Not a document at all.",
    }

    assert review(repo, after) == (None, ["docs/birds.md", "docs/camping.md"])


def test_the_files_of_the_base_are_fetched_together(repo):
    before = {f"docs/{number}.md": f"Pier {number} is open." for number in range(30)}
    after = {name: text.replace("open", "shut") for name, text in before.items()}

    with GitServer(repo.served, readers=["t"]) as server:
        url = f"{server.url}/acme/app"
        seen = changes(repo, before, after, url=url, GITHUB_TOKEN="t", GITHUB_SERVER_URL=server.url)

    assert {name: one.text for name, one in seen.old.items()} == before
    assert len(server.credentials) <= 6


def test_a_document_that_cannot_be_read_is_named_and_not_taken_for_removed(repo):
    notes = []
    seen = changes(repo, {"docs/ferry.md": FERRY}, {"docs/ferry.md": "\0"}, warn=notes.append)

    assert put_out_of_date([Resting.of(ROW, None)], seen) == [None]
    assert notes == ["The change to docs/ferry.md was not checked: it is not UTF-8 text. Save it as UTF-8."]


def test_coverage_names_the_rows_whose_source_differs_or_is_nowhere(repo):
    linked = "\nBook [a cabin](https://a.test/b/c/d) online today."
    seen = changes(repo, {"docs/ferry.md": FERRY + linked, "docs/camping.md": CAMPING}, {})
    rows = [
        ROW,
        ROW.replace(id="old", reference="20 crowns.", reference_contexts=[FARE.replace("24", "20")]),
        ROW.replace(id="gone", reference_contexts=["The lighthouse opens on Sundays."]),
        ROW.replace(id="bare", reference="Ask the warden.", reference_contexts=None),
        ROW.replace(id="linked", reference="Online.", reference_contexts=["Book a cabin online today."]),
        ROW.replace(id="declines", expect="refusal"),
    ]

    found = coverage([Resting.of(row, None) for row in rows], seen.unchanged)

    assert [(one.id, one.removed) for one in found.stale] == [("old", False), ("gone", True)]
    assert (found.documents, found.uncovered, found.unplaced) == (2, ["docs/camping.md"], ["bare"])


@given(
    st.lists(st.sampled_from(["Pier 4.", "costs", "1,000", "isn't", "`a_b`", "渡轮。", "[a](b.md)"])),
    st.data(),
)
def test_where_lines_are_wrapped_changes_no_sentence(words, data):
    wrapped = "".join(word + data.draw(st.sampled_from([" ", "\n", "  ", "\n  "])) for word in words)

    assert list(map(terms, sentences(wrapped))) == list(map(terms, sentences(" ".join(words))))
