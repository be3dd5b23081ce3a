"""How a campaign scales: with threads, with its length, and with its chains and rows.

usage: scaling.py PROGRAM threads|rows|length|growth
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

WORKLOADS = Path(__file__).resolve().parents[1] / "workloads"
# Draw counts that keep one core busy for at least a few tenths of a second.
DRAW_COUNTS = {
    "polynomial": 50000,
    "polynomial_10k": 50000,
    "spectrum": 40000,
    "schools": 40000,
    "logistic": 12000,
    "garch": 30000,
    "mixture": 15000,
    "multilevel": 3000,
}
PHASES = ["setup", "warmup", "sampling", "diagnostics"]


def get_workload_arguments(name: str) -> list[object]:
    return [WORKLOADS / f"{name.removesuffix('_10k')}.stan", "--data", WORKLOADS / f"{name}.json"]


def run_command(*args: object) -> tuple[Any, float, float]:
    """The JSON result of a command, if any, its seconds, and its peak memory in MB."""
    start = time.perf_counter()
    with subprocess.Popen([PROGRAM, *map(str, args), "--json", "--quiet"], stdout=subprocess.PIPE) as process:
        output = process.stdout.read() if process.stdout else b""
        usage = os.wait4(process.pid, 0)[2]
    return json.loads(output or "null"), time.perf_counter() - start, usage.ru_maxrss / 1000


def run_sample(*args: object) -> tuple[Any, float, float]:
    Path("run.h5").unlink(missing_ok=True)
    return run_command("sample", *args, "--seed", 1, "-o", "run.h5")


def write_logistic_model(row_count: int) -> list[object]:
    """Writes a model without sufficient statistics, whose cost is linear in `row_count`. Returns its arguments."""
    generator = random.Random(1)
    lines = (
        f"{x:.4f},{int(generator.gauss(x, 1.7) > 0.3)}\n" for x in (generator.gauss(0, 1) for _ in range(row_count))
    )
    Path("rows.csv").write_text("x,y\n" + "".join(lines))
    Path("rows.stan").write_text(
        "data { int N; vector[N] x; array[N] int y; } parameters { real a; real b; }"
        "model { y ~ bernoulli_logit(a + b * x); }"
    )
    return ["rows.stan", "--data", "rows.csv"]


def compare_threads(name: str, args: list[object], repeat_count: int) -> None:
    """Compares the minimum times. By Amdahl's law, a speed-up S on two threads means a serial fraction 2 / S - 1."""
    runs: dict[int, list[Any]] = {1: [], 2: []}
    for _ in range(repeat_count):
        for threads, seconds in runs.items():
            seconds.append(run_sample(*args, "--threads", threads)[0]["seconds"])
    cells = []
    for phase in PHASES:
        one, two = (min(seconds[phase] for seconds in runs[threads]) for threads in (1, 2))
        cells.append(f"{phase} {one:.3f} s x{one / two:.2f} (serial {max(0, 2 * two / one - 1):.0%})")
    print(f"{name:16}", "; ".join(cells), flush=True)


def measure_threads() -> None:
    for name, draws in DRAW_COUNTS.items():
        compare_threads(name, [*get_workload_arguments(name), "--draws", draws], 5)
    compare_threads("4096 chains", [*get_workload_arguments("polynomial"), "--chains", 4096, "--draws", 400], 5)


def measure_rows() -> None:
    compare_threads("10^6 rows", [*write_logistic_model(1_000_000), "--chains", 4, "--draws", 300], 1)


def measure_length() -> None:
    result, seconds, memory = run_sample(*get_workload_arguments("polynomial"), "--draws", 50_000_000 // 32)
    print(f"sample  {seconds:.1f} s, {memory:.0f} MB, file {os.path.getsize('run.h5') / 1e9:.2f} GB", result["seconds"])
    for command in (["summary", "run.h5"], ["export", "run.h5", "-o", "draws.csv"]):
        print("{0:7} {2:.1f} s, {3:.0f} MB".format(command[0], *run_command(*command)), flush=True)


def measure_growth() -> None:
    polynomial = get_workload_arguments("polynomial")
    cases: list[tuple[str, int, Callable[[int], list[object]]]] = [
        ("draws", 15000, lambda n: [*polynomial, "--draws", n]),
        ("chains", 400, lambda n: [*polynomial, "--draws", 1000, "--chains", n]),
        ("rows", 10000, lambda n: [*write_logistic_model(n), "--draws", 300]),
    ]
    for name, small, arguments in cases:
        short, long = (run_sample(*arguments(n))[1] for n in (small, 10 * small))
        print(f"ten times the {name}: {short:.2f} s to {long:.2f} s, x{long / short:.1f}", flush=True)


if __name__ == "__main__":
    PROGRAM = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        measurements = {
            "threads": measure_threads,
            "rows": measure_rows,
            "length": measure_length,
            "growth": measure_growth,
        }
        measurements[sys.argv[2]]()
