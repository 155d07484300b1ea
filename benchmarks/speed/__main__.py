"""Speed benchmarks. From the top of the repository: python -m benchmarks.speed CLAPNQ.jsonl [GROUP...]"""

import argparse
from functools import partial
from pathlib import Path

from benchmarks.speed.against_ragas import cpu, high_capacity, instant, low_capacity, scale, usual
from benchmarks.speed.fresh_runner import fresh_runner
from benchmarks.speed.interfaces import interfaces
from benchmarks.speed.releases import against_release

SHORT = (usual, high_capacity, cpu)
GROUPS = {group.__name__: group for group in (*SHORT, low_capacity, instant, fresh_runner, scale, interfaces)}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("dataset", type=Path, help="a file in the format of CLAPnq's annotated data")
parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; all by default")
parser.add_argument("--short", action="store_true", help="only the first three groups: about five minutes")
parser.add_argument(
    "--release", help="the Python of an earlier release, to compare with in place of the groups"
)
arguments = parser.parse_args()
names = arguments.groups or list(GROUPS)[: len(SHORT) if arguments.short else None]
groups = [partial(against_release, python=arguments.release)] if arguments.release else map(GROUPS.get, names)
for group in groups:
    for cells in group(arguments.dataset):
        print("|", " | ".join(map(str, cells)), "|", flush=True)
