"""`generate`, from a folder of documents to a golden set."""

import json
from collections import Counter
from io import BytesIO
from zipfile import ZipFile

import pypdf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ragas_action.documents.formats import Document, text_of
from ragas_action.generate.chunking import find_quote, spread_passages
from tests.standins.judge import completion, error, prompt_of, right_reply


def facts(subject, count=6):
    return [f"The {subject} number {number} leaves pier {number * 3} at dawn." for number in range(count)]


def pdf(*lines):
    text = " T* ".join(f"({line}) Tj" for line in lines)
    stream = f"BT /F 9 Tf 12 TL 20 700 Td {text} ET"
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources{font}/Contents 4 0 R>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
    ]
    file, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    return f"{file}{table}trailer\n<</Size 5/Root 1 0 R>>\nstartxref\n{len(file)}\n%%EOF".encode()


def protected(content, password):
    writer, out = pypdf.PdfWriter(clone_from=BytesIO(content)), BytesIO()
    writer.encrypt(password, owner_password="owner", algorithm="AES-128")
    writer.write(out)
    return out.getvalue()


def docx(body):
    out = BytesIO()
    with ZipFile(out, "w") as archive:
        space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
        archive.writestr("word/document.xml", f'<document xmlns="{space}"><body>{body}</body></document>')
    return out.getvalue()


@pytest.fixture
def docs(tmp_path):
    folder = tmp_path / "docs"
    (folder / "more").mkdir(parents=True)
    (folder / "ferry.md").write_text(
        "---\ntitle: Front matter is not a fact to ask about.\n---\n# Ferries\n\n" + " ".join(facts("ferry"))
    )
    (folder / "barge.TXT").write_bytes("\r\n".join(facts("barge")).encode("utf-8-sig"))
    items = "".join(f"<p>{fact.replace('pier', '<b>pier</b>')}" for fact in facts("caf&eacute; boat"))
    (folder / "more/boat.html").write_text(f"<script>// A script is not a fact to ask about.</script>{items}")
    (folder / "more/tug.pdf").write_bytes(pdf(*facts("tug")))
    return folder


@pytest.fixture
def generate(cli, judge, docs):
    return lambda *args: cli("generate", "docs", *args, env={"OPENAI_BASE_URL": judge.url})


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_a_folder_and_an_endpoint_are_enough(generate, judge, cli, tmp_path):
    run = generate("-n", 14)

    rows = rows_in(tmp_path / "evals/golden.jsonl")
    answerable = [row for row in rows if row.get("expect") != "refusal"]
    assert (run.exit_code, len({row["user_input"] for row in rows}), len(answerable)) == (0, 14, 12), (
        run.output
    )
    subjects = {
        "docs/ferry.md": "ferry",
        "docs/barge.TXT": "barge",
        "docs/more/boat.html": "café boat",
        "docs/more/tug.pdf": "tug",
    }
    assert Counter(row["tags"][0] for row in answerable) == dict.fromkeys(subjects, 3)
    assert all(row["reference_contexts"][0] in facts(subjects[row["tags"][0]]) for row in answerable)
    assert all(row["reference"] and "model-written" in row["tags"] for row in rows)
    assert f"Expected: about {judge.requests} calls" in run.output
    assert len(cli("convert", "evals/golden.jsonl").stdout.splitlines()) == 14


def test_an_existing_file_is_never_overwritten_and_its_questions_are_not_repeated(generate, judge, tmp_path):
    generate("-n", 12)
    golden = rows_in(tmp_path / "evals/golden.jsonl")

    assert generate("-n", 4).exit_code == 0
    drafted = rows_in(tmp_path / "evals/drafted.jsonl")
    assert len({row["user_input"] for row in golden + drafted}) == 16

    judge.reset()
    for run in (generate(), generate("--out", "evals/golden.jsonl")):
        assert (run.exit_code, "--out" in run.output, judge.requests) == (2, True, 0)
    assert rows_in(tmp_path / "evals/golden.jsonl") == golden


def test_no_call_is_paid_for_twice(generate, judge, tmp_path):
    generate("-n", 9, "--out", "a.jsonl")
    judge.reset()

    run = generate("-n", 9, "--out", "b.jsonl")

    assert (judge.requests, "about 0 calls" in run.output) == (0, True)
    assert rows_in(tmp_path / "a.jsonl") == rows_in(tmp_path / "b.jsonl")


@pytest.mark.parametrize(
    ("dataset", "written"), [("dataset: sets/qa.csv", "sets/qa.csv"), ("", "evals/golden.jsonl")]
)
def test_a_config_gives_the_judge_and_the_path_of_a_set_to_come(cli, judge, docs, tmp_path, dataset, written):
    (tmp_path / "ragas.yml").write_text(f"judge: {{model: mine, url: '{judge.url}'}}\n{dataset}")

    assert cli("generate", docs, "-n", 6).exit_code == 0

    assert {body["model"] for body in judge.chat_requests} == {"mine"}
    assert len(cli("convert", written).stdout.splitlines()) == 6


@pytest.mark.parametrize(
    ("config", "args", "exit_code", "said"),
    [
        ("judge: m", ["--dry-run"], 0, "Expected: about"),
        ("judge: {provider: anthropic, model: m}", ["--dry-run"], 0, "Expected: about"),
        ("judge: m\nbudget: {max_calls: 5}", [], 2, "budget.max_calls"),
        ("judge: m\nbudget: {max_cost: 1}", [], 2, "judge.price"),
        ("judge: {model: m, api_key_env: ABSENT}", [], 2, "ABSENT is not set"),
        ("judge: {provider: local}", [], 2, "--model"),
        ("judge: m", ["--out", "set.docx"], 2, ".jsonl"),
        ("judge: m", ["--out", "ragas.yml/set.jsonl"], 2, "cannot be written"),
        ("judge: m", ["--config", "other.yml"], 2, "other.yml"),
        ("judge: m", ["gone"], 2, "no such file"),
    ],
)
def test_nothing_is_sent_on_a_dry_run_or_after_a_mistake(
    generate, judge, tmp_path, config, args, exit_code, said
):
    (tmp_path / "ragas.yml").write_text(config)

    run = generate(*args)

    assert (run.exit_code, said in run.output, judge.requests) == (exit_code, True, 0), run.output
    assert not (tmp_path / "evals").exists()


def test_an_invented_quote_gives_no_row(generate, judge, tmp_path):
    invented = json.dumps(
        {"quote": "The tug is painted bright green.", "question": "Colour?", "answer": "Green."}
    )
    judge.on_chat = lambda body: completion(body, [invented]) if "tug" in prompt_of(body) else None

    run = generate("-n", 5)

    assert "copied exactly" in run.output
    assert "green" not in (tmp_path / "evals/golden.jsonl").read_text()


def test_a_question_that_another_document_answers_is_not_called_unanswerable(generate, judge, tmp_path):
    answered = json.dumps({"question": facts("barge")[5]})
    judge.on_chat = lambda body: completion(body, [answered]) if "must decline" in prompt_of(body) else None

    run = generate("-n", 6)

    assert "only 5" in run.output
    assert "refusal" not in (tmp_path / "evals/golden.jsonl").read_text()


def test_a_model_that_repeats_itself_gives_one_row(generate, judge, tmp_path):
    def same_question(body):
        return completion(
            body, [json.dumps(json.loads(right_reply(body)) | {"question": "When does it leave?"})]
        )

    judge.on_chat = same_question

    generate("-n", 20)

    assert len(rows_in(tmp_path / "evals/golden.jsonl")) == 1


def test_a_judge_that_stops_leaves_no_file_and_the_next_run_goes_on(generate, judge, tmp_path):
    judge.on_chat = lambda _: error(429, "No.", code="insufficient_quota") if judge.requests > 4 else None
    assert (generate("-n", 12).exit_code, (tmp_path / "evals").exists()) == (2, False)

    judge.on_chat = None
    judge.reset()

    assert (generate("-n", 12).exit_code, judge.requests) == (0, 10 + 2 * 2 - 4)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("scan.pdf", pdf(), "OCR"),
        ("broken.pdf", b"%PDF-1.4 and no more", "damaged"),
        ("old.txt", "Un café.".encode("cp1252"), "UTF-8"),
        ("wide.txt", "No mark of byte order.".encode("utf-16-le"), "UTF-8"),
        ("notes.docx", b"PK", "no Word file"),
        ("pictures.docx", docx("<p/>"), "holds no text"),
        ("notes.doc", b"Old", "not .doc"),
        ("locked.pdf", protected(pdf("A secret."), "open sesame"), "needs a password"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_the_rest_are_used(generate, docs, name, content, cause):
    (docs / name).write_bytes(content)

    run = generate("--dry-run")

    assert (cause in run.output, "Read 4 documents" in run.output) == (True, True), run.output


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ('the "final" fee is $5 a day', "The “ﬁnal” **fee** is\n$5 a day."),
        ("渡轮每天早上出发", "渡轮每天早上出发。"),
        ("The final fee is $6 a day", None),
        ("The final ... a day", None),
        ("fee", None),
    ],
)
def test_a_quote_is_given_as_the_source_has_it(quote, found):
    assert find_quote(quote, "Note. The “ﬁnal” **fee** is\n$5 a day. 渡轮每天早上出发。End") == found


@pytest.mark.parametrize(
    "quote", ["Tickets are sold at the kiosk", "Tickets are sold at the kiosk https://x.test/a"]
)
def test_a_quote_does_not_end_inside_a_link(quote):
    sentence = "Tickets are sold at [the kiosk](https://x.test/a_(b)/c)."

    assert find_quote(quote, f"{sentence} Bring coins.") == sentence


def test_a_pdf_that_only_limits_printing_is_read():
    assert (
        text_of("a.pdf", protected(pdf("The tug leaves at dawn."), "")).strip() == "The tug leaves at dawn."
    )


def test_a_word_file_is_read_with_its_tables_and_as_its_tracked_changes_leave_it():
    cells = "".join(f"<tc><p><r><t>{cell}</t></r></p></tc>" for cell in ("Adult", "24"))
    edited = (
        "<r><t>Pi</t></r><r><t>er </t></r><del><r><delText>3</delText></r></del><ins><r><t>4</t></r></ins>"
    )

    text = text_of("a.DOCX", docx(f"<p>{edited}</p><tbl><tr>{cells}</tr></tbl>"))

    assert text.strip() == "Pier 4\n\n| Adult | 24 |"


def test_each_document_gets_rows_in_proportion_to_its_length():
    sizes = {"guide": 800, "faq": 400, "notes": 400, "conduct": 10}
    documents = [Document(name, " ".join(facts(name, size))) for name, size in sizes.items()]

    first = spread_passages(documents)[:12]

    assert Counter(passage.document for passage in first) == {"guide": 6, "faq": 3, "notes": 3}


@given(
    st.lists(st.sampled_from(["word ", "Stop. ", "\n\n", "\n# Head\n", "字" * 400, "x" * 900]), max_size=80)
)
def test_passages_are_short_parts_of_the_document(parts):
    text = "".join(parts)

    assert all(one.text in text and len(one.text) <= 1500 for one in spread_passages([Document("a", text)]))
