"""Clocks for calls and for new processes, and the table that their readings go to."""

import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import NamedTuple

# A child's peak memory starts at its parent's size, so a small parent stands between.
METER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)
"""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float  # the peak of the largest process


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def process(*words: object, repeats: int = 1) -> Cost:
    """The median time of a command, which runs beside the experiment scripts."""
    metered, peaks = [sys.executable, "-S", "-c", METER, *map(str, words)], []

    def once() -> None:
        peaks.append(float(subprocess.check_output(metered, cwd=Path(__file__).parent)))

    return Cost(median(seconds(once) for _ in range(repeats)), max(peaks))


def command(*words: object, repeats: int = 1) -> Cost:
    return process(sys.executable, "-m", "jaxsemi", *words, repeats=repeats)


def program(code: str, *words: object, repeats: int = 1) -> Cost:
    return process(sys.executable, "-c", code, *words, repeats=repeats)


@dataclass
class Sheet:
    """A Markdown table that is written again with each row."""

    path: Path
    title: str
    lines: list[str] = field(default_factory=list)

    def add(self, **row: object) -> None:
        if not self.lines:
            names = [name.replace("_", " ").capitalize() for name in row]
            self.lines += [" | ".join(names), " | ".join(["---"] * len(row))]
        cells = (f"{value:.2f}" if isinstance(value, float) else value for value in row.values())
        self.lines.append(" | ".join(map(str, cells)))
        print(self.lines[-1], flush=True)
        table = "".join(f"| {line} |\n" for line in self.lines)
        self.path.write_text(f"# {self.title}\n\n{table}", encoding="utf-8")

    def cost(self, work: str, cost: Cost) -> None:
        self.add(work=work, seconds=cost.seconds, peak_gigabytes=cost.gigabytes)
