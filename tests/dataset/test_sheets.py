import re
import zipfile
from datetime import datetime

import openpyxl
import pytest

from tests.dataset.files import load, pairs, refusal

PAIRS = [("Why, then?", "Because."), ("How?", None)]


@pytest.mark.parametrize(
    "text",
    [
        'question,reference\r\n"Why, then?",Because.\r\nHow?,\r\n',
        '\ufeff"question","reference"\r"Why, then?",Because.\rHow?,',
        "sep=;\nQuestion ;Ground Truth;\nWhy, then?;Because.;\n;;\nHow?;;\n;;\n",
        "question\treference\nWhy, then?\tBecause.\n  \nHow?\t\n",
        'Golden set, v2\nExported,today\n\nquestion, reference\n"Why, then?", "Because."\nHow?,\n',
        ',question,reference\n0,"Why, then?",Because.\n1,How?,\n',
        'question,reference\n"Why, then?",Because.\nquestion,reference\nHow?,\n',
    ],
)
def test_a_csv_as_people_save_it_gives_the_same_rows(text):
    dataset = load("set.csv", text)
    assert pairs(dataset) == PAIRS
    assert [row.extra for row in dataset.rows] == [{}, {}]


def test_a_mapped_column_finds_the_header_and_the_delimiter():
    text = "Liste\nFrage;Lösung\nWhy, then?;Because.\nHow?;\n"
    assert pairs(load("set.csv", text, columns={"Frage": "user_input", "reference": "lösung"})) == PAIRS


def test_a_quote_in_plain_tsv_is_an_ordinary_character():
    text = 'query\ttruth\n"Dune" is by whom?\tHerbert\n"Open quote\t5" wide\n'
    assert pairs(load("set.tsv", text)) == [('"Dune" is by whom?', "Herbert"), ('"Open quote', '5" wide')]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("a,b\nWhy, then?,Because.\n", "line 3: This row has 3 cells, but the header has 2"),
        ("a,first line\nsecond line\n", "line 3: This row has 1 cell,"),
        ('a,"never closed\nb,c\n', "line 2: A quoted cell in this row is never closed"),
        (",Because.\n", "line 2, column 'question': This row has no question"),
    ],
)
def test_cells_that_slipped_are_never_read_silently(rows, message):
    assert message in refusal(load, "set.csv", "question,reference\n" + rows)


def test_a_repeated_heading_is_refused_and_a_missing_one_is_pointed_out():
    assert "Two columns are named 'question'" in refusal(load, "a.csv", "question,question\na,b\n")
    assert "line 3 has a value" in load("a.csv", "question,reference,\na,b,\nc,d,64\n").notes[0]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def test_a_workbook_is_read_as_it_is_shown():
    rows = [["a", 0.15, "money"], ["b", 7], ["c", datetime(2024, 1, 2)], ["d", 35.0], ["e", 1.1]]
    book = workbook(
        About=[["Our questions"]], Set=[["Golden set"], [], ["Question", "Reference", "Tags"], *rows]
    )
    sheet = book["Set"]
    sheet["B4"].number_format, sheet["B5"].number_format, sheet["B8"].number_format = "0%", "000", "0.00"
    sheet.merge_cells("C4:C5")
    sheet["XFD1048576"].number_format = "0%"
    book.save("set.xlsx")
    dataset = load("set.xlsx")
    assert [row.reference for row in dataset.rows] == ["15%", "007", "2024-01-02", "35", "1.10"]
    assert [row.tags for row in dataset.rows[:3]] == [["money"], ["money"], []]
    assert dataset.notes == ["Of the workbook's 2 sheets, 'Set' was read."]


def test_two_sheets_of_rows_need_a_choice():
    workbook(Old=[["question"], ["a"]], New=[["question", "reference"], ["b", "c"]]).save("set.xlsx")
    assert "dataset.sheet to one of 'Old', 'New'" in refusal(load, "set.xlsx")
    assert pairs(load("set.xlsx", sheet="new")) == [("b", "c")]


@pytest.mark.parametrize(("cell", "message"), [("=A2", "formula with no saved result"), ("#REF!", "#REF!")])
def test_a_cell_with_no_value_is_not_taken_for_a_blank(cell, message):
    workbook(Set=[["question", "reference"], ["a", cell]]).save("set.xlsx")
    said = refusal(load, "set.xlsx")
    assert "cell B2" in said
    assert message in said


def test_a_merged_range_of_billions_of_cells_costs_nothing():
    book = openpyxl.Workbook()
    book.active.append(["question"])
    book.active.append(["Why?"])
    book.active.merged_cells.add("A20:XFD1048576")
    book.save("a.xlsx")
    assert pairs(load("a.xlsx")) == [("Why?", None)]


def test_a_formula_is_read_as_its_saved_result_whatever_size_the_sheet_declares():
    workbook(Set=[["question", "reference"], ["a", "=1+1"], ["b", '=""']]).save("draft.xlsx")
    edits = {
        'ref="A1:B3"': 'ref="A1"',
        "<f>1+1</f><v></v>": "<f>1+1</f><v>2</v>",
        '<c r="B3">': '<c r="B3" t="str">',
    }
    with zipfile.ZipFile("draft.xlsx") as draft, zipfile.ZipFile("set.xlsx", "w") as saved:
        for name in draft.namelist():
            text = re.sub(r"<v ?/>", "<v></v>", draft.read(name).decode())
            for old, new in edits.items():
                text = text.replace(old, new)
            saved.writestr(name, text)
    assert pairs(load("set.xlsx")) == [("a", "2"), ("b", None)]


def test_a_row_of_totals_is_no_question():
    dataset = load(
        "set.csv", "question,reference,score\nWhy?,So.,1\nTotal:,1,1\nMean?,4,0\nAverage,It is 4.,1\n"
    )
    assert [row.user_input for row in dataset.rows] == ["Why?", "Mean?", "Average"]
    assert "Line 3 was left out" in dataset.notes[0]
    assert len(load("ids.csv", "query,relevant_doc_ids\nmedian,4\nmean,7\n").rows) == 2
    assert len(load("sums.csv", "question,reference,tag\n2+3,5,sum\n1+1,2,sum\n").rows) == 2
