"""Turns the replies that suite.py collects into its figures and rows."""

import math
from collections import Counter
from statistics import median

from suite_host import Reply

NEAR = 0.02

WARM_HEADER = (
    f"{'kernel':<13}{'first ms':>9}{'median ms':>10}{'serial ms':>10}{'gain':>7}"
    f"{'off':>7}{'worst':>7}{'<=2%':>7}{'pin us':>10}  commonest pin (best of the sweep)"
)
COLD_HEADER = f"{'kernel':<13}{'first ms':>9}{'median ms':>10}  of the whole process"


def label(candidate: Reply) -> str:
    words = ["x".join(map(str, candidate["local"]))]
    if candidate.get("subgroup"):
        words.append(f"subgroup={candidate['subgroup']}")
    words += [f"{name}={value}" for name, value in sorted(candidate.get("constants", {}).items())]
    return " ".join(words)


def sweep_times(sweep: Reply) -> dict[str, float]:
    """The time of each right candidate. All come from the same interleaved rounds."""
    return {
        label(candidate): candidate["time_us"]
        for candidate in sweep["candidates"]
        if candidate["status"] in ("BEST", "TIED", "MEASURED")
    }


def distances(runs: list[Reply], sweep: Reply) -> list[float]:
    """How much slower each run's pin is than the best, as a fraction; infinite for no pin."""
    times = sweep_times(sweep)
    best = min(times.values())
    return [
        times.get(label(run["best"]), math.inf) / best - 1 if run["state"] == "DONE" else math.inf
        for run in runs
    ]


def count_near(offs: list[float]) -> int:
    return sum(off <= NEAR for off in offs)


def serial_ms(sweep: Reply) -> float:
    """What compiling every candidate in turn and running it once adds up to."""
    return math.fsum(
        candidate.get("compile_ms", 0) + candidate.get("time_us", 0) / 1000
        for candidate in sweep["candidates"]
    )


def warm_row(name: str, runs: list[Reply], sweep: Reply | None) -> str:
    walls = [run["wall_ms"] for run in runs]
    row = f"{name:<13}{walls[0]:>9.1f}{median(walls):>10.1f}"
    pinned = [run for run in runs if run["state"] == "DONE"]
    if not pinned:
        return f"{row}  every run was inconclusive"
    gain = f"{median(run['gain']['ratio'] for run in pinned):>6.2f}x"
    time_us = median(run["best"]["time_us"] for run in pinned)
    pin = f"{time_us:>10.1f}  {Counter(label(run['best']) for run in pinned).most_common(1)[0][0]}"
    if sweep is None:
        return f"{row}{'-':>10}{gain}{'-':>7}{'-':>7}{'-':>7}{pin}"
    offs = distances(runs, sweep)
    times = sweep_times(sweep)
    near = f"{count_near(offs)}/{len(offs)}"
    return (
        f"{row}{serial_ms(sweep):>10.0f}{gain}{median(offs):>7.1%}{max(offs):>7.1%}{near:>7}{pin}"
        f" ({min(times, key=times.__getitem__)})"
    )


def cold_row(name: str, runs: list[Reply], process_ms: list[float]) -> str:
    in_job = median(run["wall_ms"] for run in runs)
    return (
        f"{name:<13}{process_ms[0]:>9.1f}{median(process_ms):>10.1f}"
        f"  ({in_job:.1f} ms from the submit to the pin)"
    )
