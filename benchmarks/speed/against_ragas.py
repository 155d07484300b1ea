"""The runs in which this product is measured beside stock ragas. Each yields the lines of a table."""

from benchmarks.speed.processes import Bench
from benchmarks.speed.workload import make_rows, with_broken_answers, with_changed_answers
from tests.standins.judge import Judge

LATENCY = 0.5
AGAINST_BASE = ("run", "--baseline", "base.json")


def _ratio(run, ours, stock):
    return run, ours, stock, f"{stock.seconds / ours.seconds:.1f}x faster"


def _use_of_capacity(ours, capacity):
    limit = ours.chat * LATENCY / capacity
    throttled = ours.throttled / (ours.requests + ours.throttled)
    found = f"{ours.span / limit:.2f}x the limit, {throttled:.1%} throttled"
    return f"First request to last, capacity {capacity}", f"{ours.span:.1f} s", f"limit {limit:.1f} s", found


def _median(measure, times=5):
    return sorted((measure() for _ in range(times)), key=lambda each: each.seconds)[times // 2]


def _equal_scores(bench):
    if (gap := bench.widest_gap()) > 1e-6:
        raise SystemExit(f"The scores differ from stock ragas's by {gap}.")


def usual(source):
    rows = make_rows(source, 200)
    with Judge(latency=LATENCY, capacity=64) as judge:
        bench = Bench(judge, rows)
        cold = bench.ours()
        (bench.folder / "base.json").write_bytes((bench.folder / ".ragas/out/result.json").read_bytes())
        yield _ratio("Cold; ragas tuned to 64 at once", cold, bench.stock(64))
        _equal_scores(bench)
        yield _use_of_capacity(cold, 64)
        yield _ratio(
            "Nothing changed", _median(lambda: bench.ours(*AGAINST_BASE)), _median(lambda: bench.stock(64))
        )

        bench.set_rows(with_changed_answers(rows))
        yield _ratio("5% of answers changed", bench.ours(*AGAINST_BASE), bench.stock(64))
        _equal_scores(bench)
        bench.set_rows(with_broken_answers(rows))
        yield _ratio("5% of answers broken", bench.ours(*AGAINST_BASE), bench.stock(64))
        bench.evict()
        ours, stock = bench.ours(*AGAINST_BASE), bench.stock(8)
        yield "The same, cache evicted", ours, stock, f"{stock.requests / ours.requests:.0f}x fewer requests"
        yield _ratio("Cold; ragas at its usual 8 at once", cold, stock)


def _at_capacity(source, capacity, count):
    with Judge(latency=LATENCY, capacity=capacity) as judge:
        return _use_of_capacity(Bench(judge, make_rows(source, count)).ours(), capacity)


def low_capacity(source):
    yield _at_capacity(source, 4, 200)


def high_capacity(source):
    yield _at_capacity(source, 256, 2000)


def cpu(source):
    """What one more request costs, with its share of scoring and reports: two sizes cancel the start-up."""
    with Judge() as judge:
        small, large = (
            min(
                (Bench(judge, make_rows(source, count)).ours() for _ in range(3)),
                key=lambda run: run.cpu_seconds,
            )
            for count in (20, 620)
        )
    each = (large.cpu_seconds - small.cpu_seconds) / (large.requests - small.requests)
    sizes = (f"{run.cpu_seconds:.2f} CPU s for {run.requests} requests" for run in (small, large))
    yield "CPU for a request", *sizes, f"{each * 1000:.2f} ms"


def instant(source):
    with Judge() as judge:
        bench = Bench(judge, make_rows(source, 2000))
        yield _ratio("Cold, instant judge, 2,000 rows", bench.ours(), bench.stock(64))
        _equal_scores(bench)


def scale(source):
    with Judge(dimensions=1536) as judge:
        measures = {}
        for count in (1000, 10_000):
            bench = Bench(judge, make_rows(source, count))
            measures["cold", count] = bench.ours("run", "--out", "base")
            measures["warm", count] = bench.ours("run", "--baseline", "base/result.json")
    for run in ("cold", "warm"):
        small, large = measures[run, 1000], measures[run, 10_000]
        found = f"{large.seconds / small.seconds:.1f}x the time, {large.megabytes:.0f} MB"
        yield f"10,000 rows, instant judge, {run}", large, f"1,000 rows: {small.seconds:.2f} s", found
