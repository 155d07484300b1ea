import re
from pathlib import Path

import pytest

from ragas_action.metrics.catalog import KINDS

PAGE = Path(__file__).parents[2] / "docs/metrics.md"


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_one_section_of_the_page_has_a_metrics_names_and_options(kind):
    sections = re.split(r"(?m)^## ", PAGE.read_text(encoding="utf-8"))
    words = [kind.name, *kind.aliases, *kind.options]

    assert any(all(re.search(f"`{word}[`:]", section) for word in words) for section in sections)
