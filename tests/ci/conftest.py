import pytest

from tests.ci.stories import Publisher
from tests.standins.github import GitHub


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def publish(cli, github, tmp_path):
    return Publisher(cli, github, tmp_path)
