"""How often the gate blocks harmless and harmful changes, beside fixed tolerances on the means.

python -m benchmarks.gate [--trials N] [--only WORD]
python -m benchmarks.gate --noise
python -m benchmarks.gate --scores FILE.csv ...
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from random import Random
from statistics import fmean, pstdev

from benchmarks.gate_model import NOISE, RETRIEVAL, App, Run
from benchmarks.gate_real import Resampled, compare_models, read_lines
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
        extra.append(run.asked / (len(result.rows) * len(result.metrics)))
        drops.append(max(-metric.delta for metric in result.metrics.values()))
    return Rates(
        blocked=fmean(verdict in ("fail", "error") for verdict in verdicts),
        inconclusive=verdicts.count("inconclusive") / trials,
        extra_scores=fmean(extra),
        by_tolerance=[fmean(drop > tolerance + 1e-9 for drop in drops) for tolerance in TOLERANCES],
    )


def change(rows=50, broken=0, shift=0.0, samples=None, make=App.noisy, **options) -> Trial:
    def trial(rng: Random) -> tuple[Result, App]:
        app = make(rng, rows, **options)
        return Run(app, rng).as_baseline(samples=samples), app.broken(broken).shifted(shift)

    return trial


def reshuffle(rows=50, steady=None, samples=None, make=App.noisy, **options) -> Trial:
    def trial(rng: Random) -> tuple[Result, App]:
        app = make(rng, rows, **options)
        return Run(app.frozen(rng, steady), rng).as_baseline(samples=samples), app.frozen(rng, steady)

    return trial


def after_merging(**options) -> Trial:
    """A harmless change that follows a merged regression."""

    def trial(rng: Random) -> tuple[Result, App]:
        base, worse = change(samples=8, **options)(rng)
        return Run(worse, rng).as_baseline(base), worse

    return trial


SCENARIOS: dict[str, Trial] = {
    **{f"Harmless, {rows} rows": change(rows) for rows in (10, 20, 50, 200)},
    "Harmless, 5 slices": change(tags=5),
    "Harmless, 200 rows in 20 slices": change(200, tags=20),
    "Harmless, groups of 5": change(group_size=5),
    "Harmless, every row critical": change(critical=True),
    "Harmless, 8 baseline samples": change(samples=8),
    "Harmless, 1 baseline sample": change(samples=1),
    "Harmless, 1 baseline sample, 10 rows": change(10, samples=1),
    "Harmless, from a file, 8 baseline samples": change(target="file", samples=8),
    "Harmless, from a file, 1 baseline sample": change(target="file"),
    "Harmless, from a file, 1 baseline sample, 10 rows": change(10, target="file"),
    "Harmless, from a file, 1 baseline sample, groups of 5": change(target="file", group_size=5),
    **{f"Reshuffle, steady, {rows} rows": reshuffle(rows) for rows in (10, 20, 50, 200)},
    **{f"Reshuffle, steady retrieval, {rows} rows": reshuffle(rows, RETRIEVAL) for rows in (50, 200)},
    "Reshuffle, steady retrieval, 1 baseline sample": reshuffle(steady=RETRIEVAL, samples=1),
    "Reshuffle, steady retrieval, from a file": reshuffle(steady=RETRIEVAL, target="file", samples=8),
    "After merging 5 broken rows": after_merging(broken=5),
    "After merging a shift of 0.05": after_merging(shift=0.05),
    "After merging 5 broken rows, from a file": after_merging(broken=5, target="file"),
    "After merging a shift of 0.05, from a file": after_merging(shift=0.05, target="file"),
    "After merging a shift of 0.1, from a file": after_merging(shift=0.1, target="file"),
    **{f"Broken, {count} of 50 rows": change(broken=count) for count in (1, 2, 5)},
    "Broken, 1 of 50 rows, every row critical": change(broken=1, critical=True),
    "Broken, 5 of 200 rows": change(200, broken=5),
    "Broken, 2 of 50, 8 baseline samples": change(broken=2, samples=8),
    "Broken, 5 of 50, 8 baseline samples": change(broken=5, samples=8),
    "Broken, 5 of 50, 1 baseline sample": change(broken=5, samples=1),
    "Broken, 5 of 50, from a file, 8 baseline samples": change(broken=5, target="file", samples=8),
    "Broken, 5 of 50, from a file, 1 baseline sample": change(broken=5, target="file"),
    **{f"Shifted by {shift} on every row": change(shift=shift) for shift in (0.05, 0.1, 0.15)},
    "Shifted by 0.1 on every row, from a file, 8 baseline samples": change(
        shift=0.1, target="file", samples=8
    ),
}


def resampled_scenarios(make: Resampled) -> dict[str, Trial]:
    return {
        **{f"Harmless, {rows} rows": change(rows, make=make) for rows in (10, 50)},
        "Reshuffle, steady, 50 rows": reshuffle(make=make),
        **{f"Broken, {count} of 50 rows": change(broken=count, make=make) for count in (2, 5)},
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
        rates = measure(trial, trials)
        rest = " | ".join(
            f"{share:.0%}" for share in (rates.inconclusive, rates.extra_scores, *rates.by_tolerance)
        )
        print(f"| {name} | {rates.blocked:.1%} | {rest} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--only", default="", help="run the scenarios whose name holds this text")
    parser.add_argument("--noise", action="store_true", help="describe the simulated scores")
    parser.add_argument("--scores", type=Path, nargs="+", help="real scores to resample: see docs/gate.md")
    options = parser.parse_args()
    if options.noise:
        for metric in NOISE:
            print("| {} | {:.2f} | {:.0%} / {:.0%} | {:.2f} | {:.0%} |".format(metric, *noise(metric)))
    elif options.scores:
        lines = read_lines(options.scores)
        if "model" in lines[0]:
            print(*compare_models(lines), "", sep="\n")
        print_rates(resampled_scenarios(Resampled(lines)), options.trials)
    else:
        print_rates({name: t for name, t in SCENARIOS.items() if options.only in name}, options.trials)


if __name__ == "__main__":
    main()
