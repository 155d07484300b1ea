"""The metrics that a config asks for, checked against the catalogue."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from ragas_action.config.errors import unknown_key
from ragas_action.config.gate import Limits
from ragas_action.config.metrics import DEFAULT_SUITE, MetricSettings
from ragas_action.config.settings import Config
from ragas_action.errors import SettingError
from ragas_action.metrics.catalog import NAMES, SUITES, lookup
from ragas_action.metrics.kind import Kind

_ON_ANY_SCALE = ("simple_criteria", "instance_specific_rubrics", "python")
_OPTION_RULES = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Metric:
    name: str
    """As the user wrote it."""
    kind: Kind
    options: Mapping[str, Any] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)
    tags: tuple[str, ...] = ()
    gate: bool = True
    python: str | None = None
    """The user's function, as `module:function` or `file.py:function`."""
    reuse: bool = True
    """Whether a stored score may stand for the same inputs. A user's function must ask for that."""
    code_root: Path | None = None
    """Where the user's function is loaded from, if not from the config's folder."""

    def applies_to(self, tags: Iterable[str]) -> bool:
        """Whether it scores a row that has these tags."""
        return not self.tags or any(tag in self.tags for tag in tags)

    @property
    def lower_is_better(self) -> bool:
        return bool(self.options.get("lower_is_better", self.kind.lower_is_better))

    @property
    def scale(self) -> tuple[float, float]:
        return self.options.get("scale") or rubric_scale(self.options.get("rubrics", ())) or self.kind.scale

    @property
    def has_known_scale(self) -> bool:
        """Whether the scale is certain. A free criterion, a row's rubric or a function may use any."""
        return "scale" in self.options or self.kind.name not in _ON_ANY_SCALE

    @property
    def worst(self) -> float:
        low, high = self.scale
        return high if self.lower_is_better else low

    @property
    def embeddings(self) -> bool:
        return self.kind.embeddings and self.options.get("weights", (1, 1))[1] > 0


def rubric_scale(levels: Iterable[str]) -> tuple[float, float] | None:
    """The lowest and highest number in names such as `score1_description`."""
    numbers = {float(found[0]) for level in levels if (found := re.search(r"\d+", level))}
    return (min(numbers), max(numbers)) if len(numbers) > 1 else None


def plan_metrics(config: Config) -> list[Metric]:
    metrics = [_plan(name, settings) for name, settings in with_suites_spelled_out(config).items()]
    for metric in metrics:
        _check_limits(metric)
        _check_models(metric, config)
    return metrics


def with_suites_spelled_out(config: Config) -> dict[str, MetricSettings]:
    """The config's metrics, with each suite's members in its place. A metric's own settings win."""
    is_local = config.judge is not None and config.judge.is_local
    suites = {**SUITES, DEFAULT_SUITE: SUITES["local_rag_default" if is_local else "ragas_rag_default"]}
    metrics: dict[str, MetricSettings] = {}
    for name, settings in config.metrics.items():
        members = None if settings.type or settings.python else suites.get(name.lower())
        is_own_setting = not members and bool(settings.model_fields_set)
        for member in members or [name]:
            if is_own_setting or member not in metrics or not metrics[member].model_fields_set:
                metrics[member] = settings
    return metrics


def _kind(name: str, settings: MetricSettings) -> Kind:
    written = settings.type or ("python" if settings.python else name)
    keys = ("metrics", name, "type") if settings.type else ("metrics", name)
    kind = lookup(written)
    if kind is None:
        near = get_close_matches(written.lower(), [*NAMES, *SUITES], n=1)
        fix = f"Did you mean '{near[0]}'?" if near else "docs/reference.md lists the metrics."
        own = "" if settings.type else " A name of your own needs `type` or `python`."
        raise SettingError(keys, f"Unknown metric '{written}'.", fix=fix + own)
    if settings.python and kind.backend != "python":
        raise SettingError(keys, f"'{name}' has both `type` and `python`.", fix="Remove one of them.")
    if kind.backend == "python" and not re.fullmatch(r".+:[^\W\d][\w.]*", settings.python or ""):
        fix = 'Write it as `python: "evals.checks:cites"`: the module or file, a colon, and the function.'
        raise SettingError(("metrics", name, "python"), f"'{name}' names no function.", fix=fix)
    return kind


def _plan(name: str, settings: MetricSettings) -> Metric:
    kind = _kind(name, settings)
    written = settings.model_extra or {}
    for key in kind.required:
        if key not in written:
            raise SettingError(("metrics", name), f"'{name}' needs `{key}`.", fix=f"Add `{key}:` under it.")
    options = {**kind.preset, **{key: _option(name, kind, key, written[key]) for key in sorted(written)}}
    limits = Limits(**{key: getattr(settings, key) for key in Limits.model_fields})
    reuse = options.pop("reuse", kind.backend != "python")
    tags = tuple(settings.tags or ())
    return Metric(name, kind, options, limits, tags, settings.gate, settings.python, reuse)


def _option(name: str, kind: Kind, key: str, value: Any) -> Any:
    keys = ("metrics", name, key)
    if key not in kind.options:
        raise unknown_key(keys, [*MetricSettings.model_fields, *kind.options])
    try:
        return TypeAdapter(kind.options[key], config=_OPTION_RULES).validate_python(value)
    except ValidationError as error:
        message = error.errors()[0]["msg"].replace("Input should", "it should")
        raise SettingError(keys, f"`{key}` of '{name}' is not valid: {message}.", fix="Correct it.") from None


def _check_limits(metric: Metric) -> None:
    limits, (low, high) = metric.limits, metric.scale

    def wrong(key: str, what: str, fix: str) -> SettingError:
        return SettingError(("metrics", metric.name, key), what, fix=fix)

    if low >= high:
        raise wrong("scale", f"The scale of '{metric.name}' is empty.", "Write it as [lowest, highest].")
    if not any(metric.options.get("weights", [1])):
        raise wrong("weights", f"Both weights of '{metric.name}' are zero.", "Raise one of them.")
    for key, lowest in {"min": min(low, 0), "max": min(low, 0), "max_drop": 0}.items():
        limit = getattr(limits, key)
        if limit is not None and metric.has_known_scale and not lowest <= limit <= high:
            what = f"`{key}: {limit:g}` lies outside the scores of '{metric.name}', {low:g} to {high:g}."
            raise wrong(key, what, "Write the limit as a score, not as a percentage.")
    if metric.lower_is_better and limits.min and limits.max is None:
        raise wrong("min", f"Lower is better for '{metric.name}', so `min` would block gains.", "Use `max`.")
    if limits.min is not None and limits.max is not None and limits.min > limits.max:
        raise wrong("min", f"No score of '{metric.name}' can meet both `min` and `max`.", "Swap them.")


def _check_models(metric: Metric, config: Config) -> None:
    """Raise if the config lacks a model that the metric needs."""
    judge = config.judge
    if metric.kind.judge and judge is None:
        need = "a judge, and the config names none"
        fix = "Add `judge: {model: gpt-4o-mini}`, or list only metrics that need no judge."
    elif metric.kind.judge and judge and judge.is_local:
        local = lookup(f"local_{metric.kind.name}")
        need = "a language model as its judge, and the local judge is not one"
        fix = f"Use '{local.name}'" if local else "Leave the metric out"
        fix += ", or write `judge: {model: gpt-4o-mini}`. The local metrics work beside any judge."
    elif metric.embeddings and config.embeddings is None and not (judge and judge.has_embeddings):
        need = "embeddings, and the config names no endpoint that has them"
        fix = "Add `embeddings: {provider: local}`, which needs no key, or name a model there."
    else:
        return
    raise SettingError(("metrics", metric.name), f"'{metric.name}' needs {need}.", fix=fix)
