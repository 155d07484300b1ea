"""How often the gate blocks harmless and harmful changes, beside fixed tolerances on the means.

python -m benchmarks.gate [--trials N] [--only PATTERN]
python -m benchmarks.gate --noise
python -m benchmarks.gate --scores FILE.csv ...
"""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import fmean, pstdev

from benchmarks.gate_model import NOISE, App, Run
from benchmarks.gate_real import Resampled, compare_models, read_lines
from ragas_action.config.gate import ResourceSettings
from ragas_action.result.models import Result

TOLERANCES = (0.02, 0.05)
Trial = Callable[[Random], tuple[Result, App]]
"""Makes a baseline, and the application as a pull request leaves it."""


@dataclass
class Rates:
    blocked: float
    inconclusive: float
    extra_scores: float
    by_tolerance: list[float]


def measure(trial: Trial, trials: int, seed: int = 1) -> Rates:
    rng = Random(seed)
    verdicts, extra, drops = [], [], []
    for _ in range(trials):
        base, app = trial(rng)
        run = Run(app, rng)
        result = run.against(base)
        verdicts.append(result.verdict)
        extra.append(run.extra_scores / (len(result.rows) * len(result.metrics)))
        drops.append(max(-metric.delta for metric in result.metrics.values()))
    return Rates(
        blocked=fmean(verdict in ("fail", "error") for verdict in verdicts),
        inconclusive=verdicts.count("inconclusive") / trials,
        extra_scores=fmean(extra),
        by_tolerance=[fmean(drop > tolerance + 1e-9 for drop in drops) for tolerance in TOLERANCES],
    )


def change(rows=50, broken=0, fixed=0, shift=0.0, halved=0, samples=None, make=App.noisy, **options) -> Trial:
    def trial(rng: Random) -> tuple[Result, App]:
        app = make(rng, rows, **options)
        baseline = Run(app.broken(range(rows - fixed, rows)), rng).as_baseline(samples=samples)
        app = app.broken(range(broken)).changed(range(halved), lambda score: score / 2)
        return baseline, app.changed(range(rows if shift else 0), lambda score: max(0.0, score - shift))

    return trial


def often_false(share: float, hit: int, make=App.noisy, checked=False, **options) -> Trial:
    """Some rows get a false answer much of the time, and not always."""

    def trial(rng: Random) -> tuple[Result, App]:
        app = make(rng, 50, **options)
        app = app.checked() if checked else app
        return Run(app, rng).as_baseline(), replace(app, false_share=(share, hit))

    return trial


def reshuffle(make=App.noisy) -> Trial:
    def trial(rng: Random) -> tuple[Result, App]:
        app = make(rng, 50)
        return Run(app.frozen(rng), rng).as_baseline(), app.frozen(rng)

    return trial


def after_merging(**options) -> Trial:
    """A harmless change that follows a merged regression."""

    def trial(rng: Random) -> tuple[Result, App]:
        base, worse = change(samples=8, **options)(rng)
        return Run(worse, rng).as_baseline(base), worse

    return trial


def slower(times: float, rows: int = 50) -> Trial:
    """A call takes a second, give or take a third; one in twenty stalls for up to five times as long."""
    limit = ResourceSettings(latency={"max_increase": 0.5})

    def latency(rng: Random) -> float:
        return rng.lognormvariate(0, 0.3) * (rng.uniform(1, 5) if rng.random() < 0.05 else 1)

    def trial(rng: Random) -> tuple[Result, App]:
        app = App.noisy(rng, rows, latency=latency, resources=limit).frozen(rng)
        return Run(app, rng).as_baseline(), replace(app, latency=lambda run: times * latency(run))

    return trial


def main_scenarios(make=App.noisy) -> dict[str, Trial]:
    changes = {
        **{f"Harmless, {rows} rows": {"rows": rows} for rows in (10, 50, 200)},
        "Harmless, 5 slices": {"tags": 5},
        "Harmless, groups of 5": {"group_size": 5},
        "Harmless, 5 conversations of 10 turns": {"group_size": 10},
        "Harmless, every row critical": {"critical": 50},
        "Harmless, nine rows in ten replayed": {"replayed": 45},
        "Half the answers broken in 5 conversations": {"group_size": 10, "broken": 25},
        "1 row broken": {"broken": 1},
        "2 rows broken": {"broken": 2},
        "5 rows broken, 1 fixed": {"broken": 5, "fixed": 1},
        "1 row broken, 5 fixed": {"broken": 1, "fixed": 5},
        **{f"{shift} lower on every row": {"shift": shift} for shift in (0.05, 0.1)},
        "A fifth of the answers lose half their score": {"halved": 10},
    }
    return {name: change(make=make, **options) for name, options in changes.items()} | {
        "A check fails four times in five": often_false(0.8, 1, make, checked=True),
        "A critical row fails four times in five": often_false(0.8, 1, make, critical=1),
        "5 rows fail four times in five": often_false(0.8, 5, make),
        "Each answer false half the time, in 5 conversations": often_false(0.5, 50, make, group_size=10),
    }


SCENARIOS: dict[str, Trial] = {
    **main_scenarios(),
    "Harmless, 2,000 rows": change(2000),
    "Harmless, 200 rows in 20 slices": change(200, tags=20),
    "Harmless, 8 baseline samples": change(samples=8),
    "Harmless, after merging 5 broken rows": after_merging(broken=5),
    "Harmless, after merging a drop of 0.05": after_merging(shift=0.05),
    "Deterministic, every score drawn anew": reshuffle(),
    "One baseline sample: harmless": change(samples=1),
    "One baseline sample: 5 rows broken": change(broken=5, samples=1),
    "From a file: harmless": change(target="file", samples=8),
    "From a file: harmless, after merging 5 broken rows": after_merging(broken=5, target="file"),
    "From a file: harmless, after merging a drop of 0.1": after_merging(shift=0.1, target="file"),
    "From a file: 5 rows broken": change(broken=5, target="file", samples=8),
    "From a file: 0.1 lower on every row": change(shift=0.1, target="file", samples=8),
    "Two tables: harmless": change(target="file"),
    "Two tables: harmless, 10 rows": change(10, target="file"),
    "Two tables: harmless, 5 slices": change(target="file", tags=5),
    "Two tables: 5 rows broken": change(broken=5, target="file"),
    "Two tables: 0.1 lower on every row": change(shift=0.1, target="file"),
    **{f"Latency: jitter alone, {rows} rows": slower(1, rows) for rows in (10, 50)},
    "Latency: 3 times slower": slower(3),
    "Latency: 6 times slower": slower(6),
}


def noise(metric: str, rows: int = 20_000) -> tuple[float, ...]:
    """The mean, the shares at 1 and at 0, the SD of a paired difference, and the share of far moves."""
    rng = Random(1)
    pairs = [(row(rng), row(rng)) for row in (NOISE[metric](rng) for _ in range(rows))]
    firsts, moves = [a for a, _ in pairs], [a - b for a, b in pairs]
    far = fmean(abs(move) >= 0.5 for move in moves)
    return fmean(firsts), firsts.count(1) / rows, firsts.count(0) / rows, pstdev(moves), far


def print_rates(scenarios: dict[str, Trial], trials: int) -> None:
    print("| Change | Gate blocks | Inconclusive | More scores | 0.02 blocks | 0.05 blocks |")
    print("| --- |" + " ---: |" * 5)
    for name, trial in scenarios.items():
        rates = measure(trial, trials // 10 if "2,000" in name else trials)
        rest = " | ".join(
            f"{share:.0%}" for share in (rates.inconclusive, rates.extra_scores, *rates.by_tolerance)
        )
        print(f"| {name} | {rates.blocked:.1%} | {rest} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--only", default="", help="run the scenarios whose name matches this pattern")
    parser.add_argument("--noise", action="store_true", help="describe the simulated scores")
    parser.add_argument("--scores", type=Path, nargs="+", help="real scores to resample: see README.md")
    options = parser.parse_args()

    def chosen(scenarios: dict[str, Trial]) -> dict[str, Trial]:
        return {name: trial for name, trial in scenarios.items() if re.search(options.only, name)}

    if options.noise:
        for metric in NOISE:
            print("| {} | {:.2f} | {:.0%} / {:.0%} | {:.2f} | {:.0%} |".format(metric, *noise(metric)))
    elif options.scores:
        lines = read_lines(options.scores)
        if "model" in lines[0]:
            print(*compare_models(lines), "", sep="\n")
        print_rates(chosen(main_scenarios(Resampled(lines))), options.trials)
    else:
        print_rates(chosen(SCENARIOS), options.trials)


if __name__ == "__main__":
    main()
