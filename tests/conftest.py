import os
import signal
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from ragas_action.cli import main
from tests.evals import Eval
from tests.standins.judge import Judge
from tests.standins.refusal_model import write_refusal_model

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")
os.environ["RAGAS_DO_NOT_TRACK"] = "true"
# Hugging Face's library reads this once, when it is imported.
_MODELS = tempfile.TemporaryDirectory()
os.environ["HF_HOME"] = _MODELS.name
os.environ.pop("HF_HUB_CACHE", None)
write_refusal_model(Path(_MODELS.name, "hub"))
os.environ["NO_GCE_CHECK"] = "true"  # google-auth reads it on import
# A background job or nohup ignores these, and the processes that tests send them to would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

NOWHERE = "http://127.0.0.1:9"
_AMBIENT = ("GITHUB_", "ACTIONS_", "CI_", "GITLAB_", "JENKINS_", "CHANGE_", "BRANCH_")
_AMBIENT += ("OPENAI_", "AZURE_OPENAI_", "ANTHROPIC_", "AWS_", "GOOGLE_", "GCLOUD_", "CLOUD_ML_")


@pytest.fixture(autouse=True)
def _sealed_environment(monkeypatch):
    """No test sees the machine's keys or its CI job, and the default addresses lead nowhere."""
    for name in list(os.environ):
        if name in ("CI", "TF_BUILD") or name.startswith(_AMBIENT):
            monkeypatch.delenv(name)
    for name in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GITHUB_API_URL", "GITHUB_SERVER_URL"):
        monkeypatch.setenv(name, NOWHERE)
    # The clouds' SDKs find no credentials of the machine's, and ask no metadata service.
    for name in ("AWS_ENDPOINT_URL", "GOOGLE_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"):
        monkeypatch.setenv(name, NOWHERE)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(name, os.devnull)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command line in this process, from an empty folder: cli("run", "--out", "x").exit_code."""
    monkeypatch.chdir(tmp_path)
    return lambda *args, env=None: CliRunner().invoke(
        main, list(map(str, args)), env=env, catch_exceptions=False
    )


@pytest.fixture
def judge():
    with Judge() as running:
        yield running


@pytest.fixture
def project(tmp_path, cli):
    return Eval(tmp_path, cli)
