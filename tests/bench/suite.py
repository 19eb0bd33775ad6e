#!/usr/bin/env python3
"""Tunes the kernels in kernels/ and prints how soon each is pinned and how good the pin is.

The driver's disk cache is off. One daemon serves all kernels, after an unrelated one has warmed it.

  first    time from the submit to the durable pin, on a store that has never seen the kernel
  median   the same over all runs; each starts unpinned and measures everything afresh, but the
           later ones may try earlier winners first and meet the driver's in-memory cache
  serial   the baseline: a plain serial sweep that compiles each candidate on one thread and runs
           it once, unchecked. It is not run, but summed from the exhaustive sweep's timings, so
           it is too low on a driver that compiles at the first dispatch, as lavapipe does
  gain     the job's baseline time over the pin's, the median of the runs
  off      how much slower the pin is than the best, both timed in one exhaustive sweep
  <=2%     the runs whose pin is within 2% of that best
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import suite_figures as figures
from suite_host import Host, HostError, Reply

KERNELS = Path(__file__).resolve().parent / "kernels"

# Every kernel of the suite, with sizes that a CPU driver gets through in seconds.
SMALL_SIZES = {
    "transpose": {"n": 256},
    "bilateral": {"n": 64},
    "matmul": {"n": 64},
    "row_norms": {"rows": 64, "columns": 1500},
    "histogram": {"n": 50000},
    "tiled_matmul": {"n": 64},
    "heat": {"n": 32},
    "sharpen": {"width": 120, "height": 72},
    "gather": {"n": 32768, "entries": 50000},
    "rotate": {"width": 200, "height": 150},
    "mandelbrot": {"n": 64},
    "saxpy": {"n": 16384},
    "nbody": {"n": 1024},
    "triad": {"n": 65536},
    "sobel": {"width": 240, "height": 135},
}
# The kernels with 66 power-of-two shapes, which make the headline figure.
HEADLINE = ("transpose", "bilateral", "matmul")

# What was measured of one kernel: "runs", and "sweep" or "process_ms".
Record = dict[str, Any]


def compile_ahead(folder: Path) -> None:
    """Writes a module for each OpenCL kernel, and a job file that names it."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in SMALL_SIZES:
        job = (KERNELS / f"{name}.toml").read_text()
        source = tomllib.loads(job)["kernel"]
        if source.endswith(".cl"):
            clspv = ["clspv", "-cl-std=CL2.0", "-inline-entry-points", "-w"]
            subprocess.run([*clspv, KERNELS / source, "-o", folder / f"{name}.spv"], check=True)
            (folder / f"{name}.toml").write_text(job.replace(source, f"{name}.spv"))


def job_arguments(name: str, options: argparse.Namespace) -> list[str]:
    job = KERNELS / f"{name}.toml"
    if options.compiled and (options.compiled / job.name).exists():
        job = options.compiled / job.name
    sizes = SMALL_SIZES[name] if options.small else {}
    return [str(job), *(f"--size={key}={value}" for key, value in sizes.items())]


def measure_warm(host: Host, job: list[str], options: argparse.Namespace) -> Record:
    runs = []
    for _ in range(options.runs):
        time.sleep(options.pause)
        runs.append(host.tune_afresh(*job))
    sweep = None if options.no_sweep else host.tune_afresh(*job, "--exhaustive")
    return {"runs": runs, "sweep": sweep}


def measure_cold(job: list[str], options: argparse.Namespace) -> Record:
    runs: list[Reply] = []
    process_ms = []
    for _ in range(options.runs):
        with tempfile.TemporaryDirectory() as folder:
            reply, elapsed_ms = Host(options.bin, Path(folder)).tune_with_no_daemon(*job)
        runs.append(reply)
        process_ms.append(elapsed_ms)
    return {"runs": runs, "process_ms": process_ms}


def run_suite(options: argparse.Namespace, measure: Callable[[list[str]], Record]) -> bool:
    """Prints and saves each kernel as it ends, so that a run that is cut short loses little."""
    records: dict[str, Record] = {}
    print(figures.COLD_HEADER if options.cold else figures.WARM_HEADER, flush=True)
    for name in options.only:
        try:
            record = records[name] = measure(job_arguments(name, options))
        except HostError as error:
            print(f"{name:<13} failed: {error}", flush=True)
            continue
        row = figures.cold_row if options.cold else figures.warm_row
        print(row(name, **record), flush=True)
        if options.json:
            options.json.write_text(json.dumps(records, separators=(",", ":")))
    print_summary(records)
    return len(records) == len(options.only)


def print_summary(records: dict[str, Record]) -> None:
    swept = [record for record in records.values() if record.get("sweep")]
    if swept:
        offs = [off for r in swept for off in figures.distances(r["runs"], r["sweep"])]
        print(f"\nwithin 2% of the best: {figures.count_near(offs)} of {len(offs)} runs")
    if all(name in records for name in HEADLINE):
        times = [
            records[name].get("process_ms") or [run["wall_ms"] for run in records[name]["runs"]]
            for name in HEADLINE
        ]
        first = statistics.geometric_mean(kernel[0] for kernel in times)
        median = statistics.geometric_mean(statistics.median(kernel) for kernel in times)
        print(f"geometric mean of {', '.join(HEADLINE)}: {first:.1f} ms first, {median:.1f} median")
    if records:
        print("device:", next(iter(records.values()))["runs"][0]["device"])


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    release = KERNELS.parents[2] / "build/release/bin"
    add("--bin", type=Path, default=release, metavar="DIR", help="holds wgtune and wgtuned")
    names = list(SMALL_SIZES)
    add("--only", nargs="+", choices=names, default=names, metavar="KERNEL", help=" ".join(names))
    add("--runs", type=int, default=5, metavar="N", help="runs of each kernel (default: 5)")
    add("--pause", type=float, default=0, metavar="S", help="let the GPU idle before each run")
    add("--small", action="store_true", help="use sizes for a CPU driver")
    add("--no-sweep", action="store_true", help="skip the exhaustive sweeps and what they tell")
    add("--cold", action="store_true", help="time the whole command, from source, with no daemon")
    add("--json", type=Path, metavar="FILE", help="save every reply")
    add("--compile-ahead", type=Path, metavar="DIR", help="only compile the OpenCL kernels, to DIR")
    add("--compiled", type=Path, metavar="DIR", help="use those, on a host without clspv")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")
    if options.compiled and not options.compiled.is_dir():
        parser.error(f"{options.compiled} is no folder; write it with --compile-ahead")
    if not options.compile_ahead and not (options.bin / "wgtune").exists():
        parser.error(f"{options.bin} has no wgtune; build the release preset, or give --bin")
    return options


def main() -> bool:
    options = parse_options()
    if options.compile_ahead:
        compile_ahead(options.compile_ahead)
        return True
    if options.cold:
        return run_suite(options, lambda job: measure_cold(job, options))
    with tempfile.TemporaryDirectory() as folder:
        host = Host(options.bin, Path(folder))
        with host.daemon():
            host.tune_afresh(str(KERNELS / "warm_up.toml"))
            return run_suite(options, lambda job: measure_warm(host, job, options))


if __name__ == "__main__":
    try:
        sys.exit(0 if main() else 1)
    except (HostError, OSError, subprocess.CalledProcessError) as failure:
        sys.exit(f"suite.py: {failure}")
