"""CPU traces: for each guest, its vCPUs and how many of them are busy in each 5 minutes."""

import csv
import gzip
from dataclasses import dataclass
from pathlib import Path

import numpy as np

STEP = 300
DAY = 86400 // STEP


@dataclass(frozen=True)
class Trace:
    vcpus: list[int]
    busy: np.ndarray
    """A row for each guest."""


def read(path: Path) -> Trace:
    """Read a CSV with the time in its first column, and then one named ID:VCPUS for each guest."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", newline="") as file:
        header, *rows = csv.reader(file)
    return Trace(
        [int(name.rpartition(":")[2]) for name in header[1:]],
        np.array([[float(cell or 0) for cell in row[1:]] for row in rows]).T,
    )


def generate(guests: int = 50, days: int = 30) -> Trace:
    """Mostly idle guests, some with office hours, some with batch jobs, and a few always busy."""
    rng = np.random.default_rng(0)
    time = np.arange(days * DAY)
    vcpus = rng.choice([1, 2, 4, 8, 16], guests, p=[0.3, 0.25, 0.25, 0.15, 0.05])
    shares = rng.gamma(2, 0.01, (guests, len(time)))
    for guest, share in enumerate(shares):
        if guest % 10 in (0, 1):
            share[:] += rng.uniform(0.3, 0.8) * np.maximum(np.sin(2 * np.pi * time / DAY), 0)
        elif guest % 10 in (2, 3):
            for start in rng.integers(len(time), size=days):
                share[start : start + rng.integers(6, 72)] += 0.9
        elif guest % 10 == 4:
            share[:] += rng.uniform(0.5, 1)
    return Trace(vcpus.tolist(), np.minimum(shares, 1) * vcpus[:, None])
