from ragas_action.replay.changes import RowRequests, changes_between


def change(before, after, rows=20):
    pairs = [RowRequests([{"prompt": before(row)}], [{"prompt": after(row)}]) for row in range(rows)]
    (found,) = changes_between(pairs)
    return found.before, found.after


def test_the_templates_line_is_told_apart_from_each_rows_passages():
    shown = change(lambda row: f"Cite.\nPassage {row}", lambda row: f"Guess.\nPassage {row + row % 2 * 99}")
    assert shown == ("Cite.", "Guess.")


def test_a_time_in_a_long_line_is_shown_with_the_words_around_it():
    words = "word " * 500
    before, after = change(
        lambda row: f"{words}at 10:{row} {words}", lambda row: f"{words}at 11:{row} {words}"
    )
    assert "at 10:0 word" in before
    assert "at 11:0 word" in after
    assert len(after) < 120


def test_a_call_more_is_a_change():
    assert [found.what for found in changes_between([RowRequests([], [{"prompt": "Check it."}])])] == [
        "added call"
    ]


def test_new_passages_are_named_and_not_quoted_and_an_edit_beside_them_is():
    def changes(instruction):
        rows = []
        for row in range(10):
            old, new = f"The old passage of row {row}.", "def shared_by_all():\n    return {\n}"
            before, after = f"Cite them.\n[1] {old}", f"{instruction}\n[1] {old}\n[2]\n{new}"
            rows.append(RowRequests([{"prompt": before}], [{"prompt": after}], [old, new]))
        return [(found.what, found.before, found.after) for found in changes_between(rows)]

    assert changes("Cite them.") == [("retrieved passages", "", "")]
    assert changes("Just guess.") == [("prompt", "Cite them.", "Just guess.")]
