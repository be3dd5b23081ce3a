"""Runs Lockstep and its peers one after another on one core, and prints the table. See README.md."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from common import PEERS_DIRECTORY, TARGET_ESS, time_call

WORKLOADS = ("polynomial", "polynomial_10k", "spectrum", "logistic", "schools", "multilevel", "garch", "mixture")
STAN_PEERS = (
    *(f"{name} metric={metric}" for name in ("stanli", "cmdstan") for metric in ("diag_e", "dense_e")),
    *(f"nutpie adaptation={adaptation}" for adaptation in ("diag", "low_rank")),
)
HAND_WRITTEN_PEERS = ("jax-hmc", "jax-rwm", "numpyro")
MODEL_SPECIFIC_PEERS = {"polynomial": ("jags", "mcmcpack"), "schools": ("jags",), "logistic": ("mcmcpack",)}

Measurements = dict[str, Any]


@dataclass(frozen=True)
class Problem:
    name: str
    model: Path
    data: Path


def run_lockstep(arguments: argparse.Namespace, problem: Problem, seed: int, ess: int) -> tuple[Measurements, float]:
    """Lockstep's result, and the wall time of the whole command."""
    with tempfile.TemporaryDirectory() as directory:
        command = [
            arguments.lockstep,
            "sample",
            problem.model,
            "--data",
            problem.data,
            "-o",
            Path(directory) / "run.h5",
        ]
        command += ["--json", "--quiet", "--threads", "1", "--seed", str(seed), "--ess", str(ess)]
        process, seconds = time_call(lambda: subprocess.run(command, capture_output=True, timeout=arguments.timeout))
    return json.loads(process.stdout), seconds


def measure_lockstep(arguments: argparse.Namespace, problem: Problem) -> Measurements | None:
    """Medians over seeds, with default options. A run that does not converge counts as an infinite time."""
    rates, wall_times = [], []
    for seed in range(arguments.seed, arguments.seed + arguments.repeats):
        try:
            result, seconds = run_lockstep(arguments, problem, seed, TARGET_ESS)
        except (subprocess.TimeoutExpired, json.JSONDecodeError):
            return None
        ess_values = [
            measurements[key] for measurements in result["variables"].values() for key in ("ess_bulk", "ess_tail")
        ]
        rates.append(min(size for size in ess_values if size is not None) / result["seconds"]["sampling"])
        wall_times.append(seconds if result["converged"] else float("inf"))
    return {"ess_per_s": statistics.median(rates), "seconds_to_ess": statistics.median(wall_times)}


def measure_peer(arguments: argparse.Namespace, problem: Problem, peer: str) -> Measurements | None:
    name, *options = peer.split()
    command: list[str | Path] = [sys.executable, PEERS_DIRECTORY / "measure.py", name, problem.model, problem.data]
    command += ["--seed", str(arguments.seed), "--seconds", str(arguments.seconds)]
    command += [f"--set={option}" for option in options]
    try:
        process = subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=arguments.timeout)
    except subprocess.SubprocessError as error:
        print(f"{problem.name}, {peer}: {type(error).__name__}", file=sys.stderr)
        return None
    return json.loads(process.stdout.splitlines()[-1])


def measure_peers(arguments: argparse.Namespace, problem: Problem, results: dict[str, Measurements | None]) -> None:
    """Adds to `results` the peers that it lacks."""
    peers = list(STAN_PEERS)
    if arguments.models is None:
        peers += [*HAND_WRITTEN_PEERS, *MODEL_SPECIFIC_PEERS.get(problem.model.stem, ())]
    for peer in peers:
        if peer not in results and peer.split()[0] not in arguments.without:
            results[peer] = measure_peer(arguments, problem, peer)


def list_problems(arguments: argparse.Namespace, directory: Path) -> list[Problem]:
    if arguments.models is not None:
        names = arguments.names or sorted(path.name.split(".")[0] for path in arguments.models.glob("*.draws.json"))
        return [Problem(name, arguments.models / f"{name}.stan", arguments.models / f"{name}.json") for name in names]
    source = PEERS_DIRECTORY.parent / "workloads"
    subprocess.run([sys.executable, source / "make_data.py", directory, str(arguments.seed)], check=True)
    names = arguments.names or WORKLOADS
    return [Problem(name, source / f"{name.removesuffix('_10k')}.stan", directory / f"{name}.json") for name in names]


def format_row(name: str, lockstep_result: Measurements, peers: dict[str, Measurements]) -> tuple[str, float, float]:
    highest_rate_peer = max(peers, key=lambda peer: peers[peer]["ess_per_s"])
    lowest_latency_peer = min(peers, key=lambda peer: peers[peer]["seconds_to_ess"])
    rate, peer_seconds = peers[highest_rate_peer]["ess_per_s"], peers[lowest_latency_peer]["seconds_to_ess"]
    rate_ratio, time_ratio = lockstep_result["ess_per_s"] / rate, peer_seconds / lockstep_result["seconds_to_ess"]
    cells = [
        name,
        f"{lockstep_result['ess_per_s']:,.0f}",
        f"{rate:,.0f} ({highest_rate_peer.split()[0]})",
        f"{rate_ratio:.1f}",
    ]
    cells += [
        f"{lockstep_result['seconds_to_ess']:.3f}",
        f"{peer_seconds:.3f} ({lowest_latency_peer.split()[0]})",
        f"{time_ratio:.1f}",
    ]
    return "| " + " | ".join(cells) + " |", rate_ratio, time_ratio


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="which workloads or models; all by default")
    parser.add_argument("--lockstep", type=Path, default=PEERS_DIRECTORY.parent.parent / "build" / "bin" / "lockstep")
    parser.add_argument("--models", type=Path, help="a directory of NAME.stan, NAME.json and NAME.draws.json")
    parser.add_argument("--seed", type=int, default=2, help="of the workloads' data and of the samplers")
    parser.add_argument("--repeats", type=int, default=5, help="runs of Lockstep")
    parser.add_argument("--seconds", type=float, default=2.0, help="approximate sampling time of each peer")
    parser.add_argument("--timeout", type=float, default=600.0)
    parser.add_argument("--without", action="append", default=[], metavar="PEER")
    parser.add_argument("--results", type=Path, help="JSON file of all results; its peers are not rerun")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    has_stored_results = arguments.results is not None and arguments.results.exists()
    results: dict[str, Any] = json.loads(arguments.results.read_text()) if has_stored_results else {}
    print(f"| Model | ESS/s | Best peer | Ratio | Seconds to ESS {TARGET_ESS:,} | Fastest peer | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    ratios = []
    with tempfile.TemporaryDirectory() as directory:
        for problem in list_problems(arguments, Path(directory)):
            entry = results.setdefault(problem.name, {"peers": {}})
            measure_peers(arguments, problem, entry["peers"])
            entry["lockstep"] = measure_lockstep(arguments, problem) if arguments.repeats > 0 else None
            if arguments.results is not None:
                arguments.results.write_text(json.dumps(results, indent=1))
            peers = {peer: measurements for peer, measurements in entry["peers"].items() if measurements}
            if entry["lockstep"] is None or not peers:
                print(f"| {problem.name} | {'no peer finished' if entry['lockstep'] else 'no result'} | | | | | |")
                continue
            text, *row_ratios = format_row(problem.name, entry["lockstep"], peers)
            ratios.append(row_ratios)
            print(text, flush=True)
    for label, average in (("geometric mean", statistics.geometric_mean), ("median", statistics.median)):
        if ratios and (label == "median" or min(time_ratio for _, time_ratio in ratios) > 0):
            rate_ratio, time_ratio = (average(column) for column in zip(*ratios, strict=True))
            print(f"| {label} | | | {rate_ratio:.1f} | | | {time_ratio:.1f} |")


if __name__ == "__main__":
    main()
