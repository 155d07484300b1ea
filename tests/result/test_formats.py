"""A result of each released format. These files never change: users' baselines look like them."""

import json
import shutil
from pathlib import Path

import pytest

from ragas_action.errors import DataError
from ragas_action.result.io import dump_result, parse_result, read_result

RELEASED = sorted(Path(__file__).parent.glob("format*"))
pytestmark = pytest.mark.parametrize("folder", RELEASED, ids=lambda folder: folder.name)


def leaves(value, path=()):
    if not isinstance(value, dict | list):
        return {(path, value)}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {leaf for key, item in items for leaf in leaves(item, (*path, key))}


def test_it_opens_whole(folder):
    stored = json.loads((folder / "result.json").read_bytes())

    assert leaves(stored) <= leaves(json.loads(dump_result(read_result(folder / "result.json"))))


def test_its_fingerprints_still_spare_every_row_the_judge(folder, project):
    shutil.copytree(folder, project.folder, dirs_exist_ok=True)

    result = project.run("--baseline", "result.json", env={"OPENAI_API_KEY": ""})

    stored = read_result(folder / "result.json").metrics
    corrected = sum(metric.revision > stored[name].revision for name, metric in result.metrics.items())
    free = sum(
        metric.check and metric.revision == stored[name].revision for name, metric in result.metrics.items()
    )
    assert (result.verdict, result.usage.calls) == ("pass", 0)
    assert result.usage.scores_computed <= (2 * corrected + free) * 3
    assert {(metric.paired, metric.delta) for metric in result.metrics.values()} == {(3, 0)}


def test_one_from_a_later_release_asks_for_an_upgrade(folder):
    later = json.loads((folder / "result.json").read_bytes()) | {"format": 99}

    with pytest.raises(DataError, match="Upgrade"):
        parse_result(json.dumps(later).encode(), "result.json")
