"""The badge and the trend chart, as SVG files that load nothing."""

from typing import NamedTuple

from ragas_action.report.ranking import Ranking
from ragas_action.report.tables import series, timeline
from ragas_action.report.templates import render
from ragas_action.result.metrics import Scale
from ragas_action.result.models import Result
from ragas_action.text import NONE, line, score, short_name, signed

_COLOURS = {"pass": "#1a7f37", "inconclusive": "#9a6700", "fail": "#cf222e", "error": "#6e7781"}
_PADDING = 12
_LETTER = 6.6  # mean width in pixels; the text is stretched to fit
_PLOT_WIDTH, _PLOT_HEIGHT = 270, 64
_LEAST_SPAN = 0.1  # of the scale
_POINTS = 200


class Panel(NamedTuple):
    """One metric's history, in a box of the plot's size."""

    name: str
    latest: str
    drift: str
    top: str
    bottom: str
    points: list[tuple[float, float]]
    limit: float | None


def badge_svg(result: Result) -> str:
    """The mean of the metrics, each turned to run from 0 (worst) to 1 (best), in the verdict's colour."""
    means = [(scale, result.metrics[name].mean) for name, scale in Ranking(result).scales.items()]
    shares = [scale.share(mean) for scale, mean in means if mean is not None]
    value = score(sum(shares) / len(shares)) if shares else NONE
    texts = [
        line(f"ragas {short_name(result.run.name)}", 40),
        "error" if result.verdict == "error" else value,
    ]
    widths = [round(len(text) * _LETTER) + _PADDING for text in texts]
    return render("badge.svg.j2", texts=texts, widths=widths, colour=_COLOURS[result.verdict])


def trend_svg(result: Result) -> str:
    """Each metric's mean over the earlier baselines and this run."""
    dates = [point.created[:10] for point in timeline(result)[-_POINTS:]]
    panels = [_panel(result, name) for name in result.metrics]
    first, last = line(dates[0]), line(dates[-1])
    return render(
        "trend.svg.j2", panels=panels, first=first, last=last, width=_PLOT_WIDTH, height=_PLOT_HEIGHT
    )


def _panel(result: Result, name: str) -> Panel:
    metric, means = result.metrics[name], series(result, name)[-_POINTS:]
    known = [mean for mean in means if mean is not None]
    limit = metric.limits.max if metric.lower_is_better else metric.limits.min
    shown = known if limit is None else [*known, limit]
    low, high = (min(shown), max(shown)) if shown else metric.scale
    scale = Scale.of(metric, known)
    reach = max(high - low, _LEAST_SPAN * scale.width)
    # The figures are centred, as far as that shows nothing past the end of the scale.
    centred, end = (low + high + reach) / 2, max(scale.score(0), scale.score(1))
    top = max(high, min(centred, end))

    def height(value: float) -> float:
        return round((top - value) / reach * _PLOT_HEIGHT, 1)

    step = _PLOT_WIDTH / max(1, len(means) - 1)
    places = [round(_PLOT_WIDTH - back * step, 1) for back in reversed(range(len(means)))]
    return Panel(
        name=line(name, 28) + (" ↓" if metric.lower_is_better else ""),
        latest=score(known[-1] if known else None),
        drift=signed(known[-1] - known[0]) if len(known) > 1 else "",
        top=score(top),
        bottom=score(top - reach),
        points=[(x, height(mean)) for x, mean in zip(places, means, strict=True) if mean is not None],
        limit=None if limit is None else height(limit),
    )
