"""Checks the default sampler against expected answers. It fails if any run is wrong with status 0.

Unknown options are passed to `lockstep sample`.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from hard_targets import TARGETS, Floats
from runner import WORKLOADS, RunResult, run_sample

# In Monte Carlo standard errors. A normal error exceeds it once in two million comparisons.
MAX_Z_SCORE = 5


def compute_max_quantile_error(run: RunResult, exact: dict[str, Floats]) -> float:
    """Returns the largest error in the probability below a reported quantile, in standard errors."""
    max_error = 0.0
    for name, draws in exact.items():
        actual = run.summary["variables"][name]
        for key, level, ess in (("q05", 0.05, "ess_tail"), ("median", 0.5, "ess_bulk"), ("q95", 0.95, "ess_tail")):
            error = np.sqrt(level * (1 - level) * (1 / (actual[ess] or 1) + 1 / len(draws)))
            max_error = max(max_error, abs(np.mean(draws < actual[key]) - level) / error)
    return max_error


def classify_run(name: str, run: RunResult, exact: dict[str, Floats]) -> str:
    error = compute_max_quantile_error(run, exact) if run.summary.get("variables") else np.nan
    verdict = "flagged" if run.status != 0 else "correct" if error < MAX_Z_SCORE else "WRONG"
    print(f"{name:46} {verdict:8} error {error:4.1f}, {run.format_line()}", flush=True)
    return verdict


def check_workloads(seed_count: int, options: list[str]) -> list[str]:
    """The errors of the means, over the errors reported, should have a root mean square near 1."""
    verdicts = []
    for name, reference in json.loads((WORKLOADS / "reference.json").read_text()).items():
        model = WORKLOADS / f"{name.removesuffix('_10k')}.stan"
        runs = [run_sample(model, WORKLOADS / f"{name}.json", seed, options) for seed in range(1, seed_count + 1)]
        actual = [[run.summary["variables"][element] for element in reference] for run in runs]
        means = np.array([[element["mean"] for element in elements] for elements in actual])
        errors = np.array([[element["mcse_mean"] for element in elements] for elements in actual])
        expected = np.array([[element["mean"], element["mcse_mean"]] for element in reference.values()])
        scores = (means - expected[:, 0]) / np.hypot(errors, expected[:, 1])
        for run, max_error in zip(runs, np.abs(scores).max(axis=1), strict=True):
            verdicts.append("flagged" if run.status != 0 else "correct" if max_error < MAX_Z_SCORE else "WRONG")
        acceptance = [run.summary["acceptance"] for run in runs]
        print(
            f"{name:15} {verdicts[-seed_count:].count('correct')} of {seed_count} correct, error / reported error"
            f" {np.sqrt(np.mean(scores**2)):.2f} (max {np.abs(scores).max():.1f}),"
            f" acceptance {min(acceptance):.2f} to {max(acceptance):.2f},"
            f" evaluations {np.median([run.summary['evaluations'] for run in runs]):.0f}"
            f" (max {max(run.summary['evaluations'] for run in runs)})",
            flush=True,
        )
    return verdicts


def check_hard_targets(name_filter: str, seed_count: int, options: list[str]) -> list[str]:
    verdicts = []
    with tempfile.TemporaryDirectory() as directory:
        model = Path(directory) / "target.stan"
        for name, target in TARGETS.items():
            if name_filter not in name:
                continue
            model.write_text(target.format_program())
            exact = {f"x[{i + 1}]": column for i, column in enumerate(np.ascontiguousarray(target.draw().T))}
            verdicts += [
                classify_run(name, run_sample(model, None, seed, options), exact) for seed in range(1, seed_count + 1)
            ]
    return verdicts


def check_posteriordb(directory: Path, name_filter: str, seed_count: int, options: list[str]) -> list[str]:
    verdicts = []
    for file in sorted(file for file in directory.glob("*.draws.json") if name_filter in file.name):
        name = file.name.removesuffix(".draws.json")
        chains = json.loads(file.read_text())
        exact = {element: np.concatenate([chain[element] for chain in chains]) for element in chains[0]}
        for seed in range(1, seed_count + 1):
            verdicts.append(
                classify_run(
                    name, run_sample(directory / f"{name}.stan", directory / f"{name}.json", seed, options), exact
                )
            )
    return verdicts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("suite", help="'workloads', 'hard', or a directory made by bench/posteriordb/unpack.py")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--only", default="", help="runs only the targets whose names contain this")
    arguments, options = parser.parse_known_args()
    if arguments.suite == "workloads":
        verdicts = check_workloads(arguments.seeds, options)
    elif arguments.suite == "hard":
        verdicts = check_hard_targets(arguments.only, arguments.seeds, options)
    else:
        verdicts = check_posteriordb(Path(arguments.suite), arguments.only, arguments.seeds, options)
    print(", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in ("correct", "flagged", "WRONG")))
    return int("WRONG" in verdicts)


if __name__ == "__main__":
    sys.exit(main())
