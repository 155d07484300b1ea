"""Data frames: Parquet, Hugging Face datasets, and tables that are already in Python."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ragas_action.dataset.formats.grid import repeated_column
from ragas_action.dataset.formats.nested import add_row, add_rows
from ragas_action.dataset.table import ReadOptions, Table, check_rows, check_size, choose, json_value
from ragas_action.errors import DataError
from ragas_action.plumbing import packages
from ragas_action.text import line

HUB = "hf://"


def read_parquet(files: list[Path], options: ReadOptions) -> Table:
    packages.require("arrow")
    import pyarrow

    try:
        return _table_of(_parquet_rows(files, options.source), options.source)
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        what = f"This is not a readable Parquet file: {_first_line(error)}"
        raise DataError(what, where=options.source, fix="Write it again, or save it as JSONL.") from None


def _parquet_rows(files: list[Path], source: str) -> Iterator[dict[str, Any]]:
    from pyarrow import parquet

    unpacked = 0
    for path in files:
        with parquet.ParquetFile(path) as file:
            check_rows(file.metadata.num_rows, source)
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            check_size(sum(group.total_byte_size for group in groups), source)
            names = [name for name in file.schema_arrow.names if not name.startswith("__index_level_")]
            for batch in file.iter_batches(batch_size=64):
                unpacked += batch.nbytes
                check_size(unpacked, source)
                yield from batch.select(names).to_pylist(maps_as_pydicts="lossy")


def read_saved(folder: Path, options: ReadOptions) -> Table:
    packages.require("scoring")
    import datasets

    try:
        loaded = datasets.load_from_disk(str(folder))
    except (OSError, ValueError, KeyError, IndexError) as error:
        what = f"This is not a whole Hugging Face dataset: {_first_line(error)}"
        raise DataError(what, where=options.source, fix="Write it again with save_to_disk.") from None
    return read_object(loaded, options)


def read_hub(options: ReadOptions) -> Table:
    """Stream a dataset from the Hub, so that `limit` spares the download of a large set."""
    packages.require("scoring")
    import datasets

    settings = options.settings
    name, _, revision = settings.path.removeprefix(HUB).removeprefix("datasets/").partition("@")
    # With these on, the library also calls hosts that the user never named.
    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = datasets.config.USE_PARQUET_EXPORT = False
    try:
        splits = datasets.load_dataset(name, settings.subset, revision=revision or None, streaming=True)
        rows = splits[choose(splits, "split", options)]
        return _table_of(rows.take(settings.limit) if settings.limit else rows, options.source)
    except DataError:
        raise
    except Exception as error:  # The library passes on those of its HTTP client, the Hub and every format.
        raise DataError(
            f"The dataset cannot be loaded from the Hugging Face Hub: {_first_line(error)}",
            where=options.source,
            fix="Check the name and dataset.subset. A private dataset needs HF_TOKEN in the environment.",
        ) from None


def _table_of(rows: Iterable[object], source: str) -> Table:
    table = Table(source)
    for number, cells in enumerate(rows, 1):
        add_row(table, cells, (), lambda _: None, number)
    return table


def _first_line(error: Exception) -> str:
    return line(str(error).partition("\n")[0], 300) or type(error).__name__


def read_object(data: Any, options: ReadOptions) -> Table:
    """From a DataFrame, what ragas's `evaluate` returns, a dataset, a dict of columns or a list of rows."""
    if hasattr(data, "scores") and hasattr(data, "to_pandas"):
        data = data.to_pandas()
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        return _read_frame(data, options)
    if isinstance(data, Mapping) and data and all(hasattr(split, "features") for split in data.values()):
        data = data[choose(data, "split", options)]
    if isinstance(data, str | bytes) or not isinstance(data, Iterable):
        fix = "Give a DataFrame, a list of dicts, or a dataset of ragas or Hugging Face."
        raise DataError("This cannot be read as rows.", where=options.source, fix=fix)
    if hasattr(data, "num_rows"):
        check_rows(data.num_rows, options.source)
    if isinstance(data, Mapping):
        table = Table(options.source)
        add_rows(table, json_value(data), lambda _: None, options)
        return table
    # Of a ragas sample, only the fields that were given are columns.
    rows = (row.model_dump(exclude_none=True) if hasattr(row, "model_dump") else row for row in data)
    return _table_of(rows, options.source)


def _read_frame(frame: Any, options: ReadOptions) -> Table:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    if repeated := list(frame.columns[frame.columns.duplicated()]):
        raise repeated_column(repeated[0], options.source)
    names = [name for name in frame.columns if not str(name).startswith("Unnamed: ")]
    return _table_of(frame[names].to_dict(orient="records"), options.source)
