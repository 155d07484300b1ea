"""A JobSpec as an ordinary config, and the keys that go with it."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ragas_action.errors import ConfigError, DataError, suggest
from ragas_action.evalhub.access import embeddings_access, judge_access, mounted_secrets
from ragas_action.evalhub.spec import JobSpec
from ragas_action.metrics.catalog import SUITES
from ragas_action.metrics.resolve import plan_metrics
from ragas_action.project import Location, Project, project_from

DATA_FOLDERS = (Path("/test_data"), Path("/data"))
MOST_WORKERS = 10
_JUDGE_KEY, _EMBEDDINGS_KEY = "JOB_JUDGE_API_KEY", "JOB_EMBEDDINGS_API_KEY"
_NO_KEY = "none"  # without a key of its own, an endpoint on the judge's host would be sent the judge's


def translate(
    spec: JobSpec, dataset: Path, location: Location, env: Mapping[str, str]
) -> tuple[Project, dict[str, str]]:
    """The job as a project, and the variables in which its config looks for the keys."""
    given = spec.parameters
    mounted = mounted_secrets(spec, env)
    judge = judge_access(spec, mounted, env)
    embeddings = embeddings_access(spec, mounted, env, judge)
    workers = min(max(given.max_workers, 1), MOST_WORKERS)
    config = {
        "dataset": {"path": str(dataset), "columns": given.column_map, "limit": spec.num_examples or None},
        "metrics": given.metrics or _suite(spec.benchmark_id),
        "judge": {
            "model": given.judge_model or spec.model.name,
            "url": judge.url,
            "api_key_env": _JUDGE_KEY,
            "max_tokens": given.max_tokens,
            "temperature": given.temperature,
            "concurrency": workers,
        },
        "embeddings": {
            "model": given.embedding_model or (spec.model.name if spec.model.url else None),
            "url": embeddings.url,
            "api_key_env": _EMBEDDINGS_KEY,
            "concurrency": workers,
        },
    }
    project = project_from(config, location)
    for metric in plan_metrics(project.config):  # With no URL, the rows would go to OpenAI's.
        if metric.kind.judge and not judge.url:
            raise _no_url(metric.name, "judge")
        if metric.embeddings and not embeddings.url:
            raise _no_url(metric.name, "embedding")
    return project, {_JUDGE_KEY: judge.key or _NO_KEY, _EMBEDDINGS_KEY: embeddings.key or _NO_KEY}


def _no_url(metric: str, role: str) -> ConfigError:
    what = f"`model.url` is missing, and '{metric}' needs a model to score it."
    fix = f"Set it, or set parameters.{role}_url and parameters.{role}_model."
    return ConfigError(what, where="model.url", fix=fix)


def find_dataset(data_path: str | None, spec_path: Path, folders: Sequence[Path] = DATA_FOLDERS) -> Path:
    if data_path:
        places = [*reversed(folders), Path.cwd(), spec_path.absolute().parent]
        found = [place / data_path for place in places if (place / data_path).exists()]
        searched = "" if Path(data_path).is_absolute() else f" in {', '.join(map(str, places))}"
        what = f"There is no {data_path}{searched}."
    else:
        found = [path for folder in folders for path in _datasets_in(folder)]
        what = f"There is no .jsonl or .json file in {' or '.join(map(str, folders))}."
    if not found:
        fix = "Mount the dataset, with test_data_ref on Kubernetes, or give its path."
        raise DataError(what, where="parameters.data_path", fix=fix)
    return found[0]


def _datasets_in(folder: Path) -> list[Path]:
    files = [path for path in folder.glob("[!.]*") if path.suffix.lower() in (".jsonl", ".json")]
    return sorted(filter(Path.is_file, files), key=lambda path: (path.name != "dataset.jsonl", path.name))


def _suite(benchmark: str) -> str:
    if benchmark not in SUITES:
        fix = f"{suggest(benchmark, SUITES)} A benchmark of your own needs parameters.metrics."
        raise ConfigError(f"There is no benchmark '{benchmark}'.", where="benchmark_id", fix=fix)
    return benchmark
