"""Files, folders and Python objects, each read into a `Table`."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from ragas_action.dataset.column_names import fold
from ragas_action.dataset.formats.delimited import read_delimited
from ragas_action.dataset.formats.excel import read_workbook
from ragas_action.dataset.formats.frames import HUB, read_hub, read_object, read_parquet, read_saved
from ragas_action.dataset.formats.json_yaml import read_json, read_yaml
from ragas_action.dataset.table import ReadOptions, Table, check_size, choose, quoted
from ragas_action.errors import DataError

__all__ = ["HUB", "SUFFIXES", "read_hub", "read_object", "read_path", "read_text"]

_TEXT: dict[str, Callable[[str, ReadOptions], Table]] = {
    ".jsonl": read_json,
    ".ndjson": read_json,
    ".json": read_json,
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".yaml": read_yaml,
    ".yml": read_yaml,
}
_BINARY: dict[str, Callable[[Path, ReadOptions], Table]] = {
    ".xlsx": read_workbook,
    ".xlsm": read_workbook,
    ".parquet": lambda path, options: read_parquet([path], options),
}
SUFFIXES = (*_TEXT, *_BINARY)
_QUERIES = ("queries.jsonl", "queries.tsv")
# TREC and MS MARCO write their files with no header. The second field of their qrels is not used.
_QRELS_LINE = re.compile(r"(?P<queryid>\S+)\s+(?:Q?[\d.]+\s+)?(?P<corpusid>\S+)\s+(?P<score>-?\d+)")
_QUERY_LINE = re.compile(r"(?P<id>(?=\S*\d)\S+)\t(?P<text>[^\t]+)")
_BEIR_NAMES = {"_id": "id", "text": "user_input"}


def read_path(path: Path, options: ReadOptions) -> tuple[Table, Path]:
    """The table, and the file that it came from where a folder held it."""
    with _explaining(path, options):
        if beir := _beir_folder(path):
            return _read_beir(beir, path, options), beir
        return _read_folder(path, options) if path.is_dir() else (_read_file(path, options), path)


@contextmanager
def _explaining(path: Path, options: ReadOptions) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise DataError("There is no such file.", where=options.source, fix=_where_to_look(path)) from None
    except OSError as error:
        what = f"The file cannot be read: {error.strerror or error}."
        raise DataError(what, where=options.source, fix="Check the path and its permissions.") from None


def _read_file(path: Path, options: ReadOptions) -> Table:
    size, suffix = path.stat().st_size, path.suffix.lower()
    if suffix not in SUFFIXES or not path.is_file():
        fix = f"Save it as a file whose name ends in one of {', '.join(SUFFIXES)}."
        raise DataError("This kind of file cannot be read.", where=options.source, fix=fix)
    if size < 200 and path.read_bytes().startswith(b"version https://git-lfs"):
        fix = "Run `git lfs pull`; in a workflow, give actions/checkout `lfs: true`."
        raise DataError("This is a Git LFS pointer, not the data.", where=options.source, fix=fix)
    if suffix in _BINARY:
        check_size(size, options.source)
        return _BINARY[suffix](path, options)
    return _TEXT[suffix](read_text(path, options), options)


def read_text(path: Path, options: ReadOptions) -> str:
    encoding = options.settings.encoding
    try:
        with _explaining(path, options):
            check_size(path.stat().st_size, options.source)
            return path.read_text(encoding).removeprefix("\ufeff")
    except (UnicodeError, LookupError) as error:
        setting = ", or set dataset.encoding, such as cp1252 or utf-16" if options.has_settings else ""
        raise DataError(
            f"The file cannot be read as {encoding} text: {error}.",
            where=options.source,
            fix=f"Save it as UTF-8 (in Excel, 'CSV UTF-8'){setting}.",
        ) from None


def _read_folder(folder: Path, options: ReadOptions) -> tuple[Table, Path]:
    """Hugging Face's `save_to_disk` folder or Parquet shards, or the root of a ragas `Dataset`."""
    if (folder / "state.json").is_file() or (folder / "dataset_dict.json").is_file():
        return read_saved(folder, options), folder
    inner = next((folder / name for name in ("datasets", "data") if (folder / name).is_dir()), folder)
    sets: dict[str, list[Path]] = {}
    for file in sorted(inner.iterdir()):
        if file.suffix.lower() in SUFFIXES and not file.name.startswith((".", "~$")):
            name = file.name if file.stem in sets else file.stem
            if file.suffix == ".parquet" and "-of-" in file.name:  # a shard, as test-00000-of-00002.parquet
                name = file.name.split("-0")[0]
            sets.setdefault(name, []).append(file)
    if not sets:
        raise DataError("The folder holds no dataset.", where=options.source, fix="Give the path of a file.")
    files = sets[choose(sets, "split", options)]
    if len(files) > 1:
        return read_parquet(files, options), folder
    source = (Path(options.source) / files[0].relative_to(folder)).as_posix()
    return _read_file(files[0], options.within(source)), files[0]


def _beir_folder(path: Path) -> Path | None:
    """The folder with queries and their qrels, where the path is that folder or one of those."""
    if path.parent.name == "qrels":
        folder = path.parent.parent
    else:
        folder = path.parent if path.stem == "qrels" or path.name == "queries.jsonl" else path
    return folder if path.exists() and _queries_file(folder) and _qrels_files(folder) else None


def _queries_file(folder: Path) -> str:
    return next((name for name in _QUERIES if (folder / name).is_file()), "")


def _qrels_files(folder: Path) -> list[Path]:
    files = [*folder.glob("qrels.*"), *folder.glob("qrels/*")]
    return sorted(file for file in files if file.suffix in (*SUFFIXES, ".trec", ".qrels"))


def _read_beir(folder: Path, named: Path, options: ReadOptions) -> Table:
    """A row for each query that has judgments, with `{ID: GRADE}` as its gold ids."""
    files = {file.stem: file for file in _qrels_files(folder)}
    chosen = named if named in files.values() else files[choose(files, "split", options)]
    qrels = _read_beside(named, chosen, _QRELS_LINE, options)
    grades: dict[str, dict[str, object]] = {}
    for line in qrels.rows:
        cells = {fold(name): cell for name, cell in line.cells.items()}
        if not cells.keys() >= {"queryid", "corpusid", "score"}:
            fix = "Give the file BEIR's header: query-id, corpus-id and score."
            raise DataError("This is not a line of qrels.", where=qrels.where(line), fix=fix)
        grades.setdefault(str(cells["queryid"]), {})[str(cells["corpusid"])] = cells["score"]
    queries = _read_beside(named, folder / _queries_file(folder), _QUERY_LINE, options)
    joined = Table(options.source)
    for query in queries.rows:
        cells = {_BEIR_NAMES.get(name, name): cell for name, cell in query.cells.items() if cell != {}}
        if judged := grades.pop(str(cells.get("id")), None):
            joined.add(cells | {"reference_context_ids": judged})
    if grades:
        what = f"These judged queries are not in {_queries_file(folder)}: {quoted(grades, 5)}."
        raise DataError(what, where=qrels.source, fix="Use the queries and the qrels of one dataset.")
    joined.notes.append(
        f"{len(joined.rows):,} of the {len(queries.rows):,} queries are judged in {qrels.source}."
    )
    return joined


def _read_beside(named: Path, file: Path, bare_line: re.Pattern[str], options: ReadOptions) -> Table:
    """A file that goes with the `named` one, in any format, or with no header and lines like `bare_line`."""
    options = options.within(os.path.normpath(Path(options.source, os.path.relpath(file, named))))
    text = "" if file.suffix in _BINARY else read_text(file, options)
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not (lines and bare_line.fullmatch(lines[0][1])):
        return _read_file(file, options)
    table = Table(options.source)
    for number, line in lines:
        if not (match := bare_line.fullmatch(line)):
            fix = "Give every line the same fields."
            raise DataError("This line is not like those above it.", where=options.at(number), fix=fix)
        table.add(match.groupdict(), line=number)
    return table


def _where_to_look(path: Path) -> str:
    beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    if near := get_close_matches(path.name, beside, n=1, cutoff=0.75):
        return f"Did you mean '{near[0]}'?"
    hub = "" if path.suffix else f" For a dataset on the Hugging Face Hub, write {HUB}OWNER/NAME."
    return (
        f"Check the path, and that the file is committed. A path in a config is relative to the config.{hub}"
    )
