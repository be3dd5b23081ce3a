"""Simulation-based calibration of the default sampler (Talts et al. 2018).

Parameters are drawn from the prior and data from the model. If the sampler is correct, the rank of each true value
among the posterior draws is uniform. Runs that end with status 3 are counted and kept.
"""

import argparse
import json
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from runner import WORKLOADS, run_sample
from scipy import stats

Simulator = Callable[[np.random.Generator, dict[str, Any]], dict[str, float]]
FALSE_ALARM_PROBABILITY = 1e-3


def simulate_schools(random: np.random.Generator, data: dict[str, Any]) -> dict[str, float]:
    """Replaces the observations in `data`, and returns the true values."""
    mu, tau, z = random.normal(0, 5), abs(5 * random.standard_cauchy()), random.normal(size=data["J"])
    data["y"] = random.normal(mu + tau * z, data["sigma"]).tolist()
    return {"mu": mu, "tau": tau, "z": z[0]}


def simulate_spectrum(random: np.random.Generator, data: dict[str, Any]) -> dict[str, float]:
    bounds = [(0, 1000), (30, 70), (0.5, 6), (0, 20000), (5, 200)]
    signal, mass, width, background, slope = (float(random.uniform(low, high)) for low, high in bounds)
    energy = np.array(data["energy"])
    rate = signal * stats.norm.pdf(energy, mass, width) + background / slope * np.exp(-energy / slope)
    data["counts"] = random.poisson(data["bin_width"] * rate).tolist()
    return {"signal": signal, "mass": mass, "width": width, "background": background, "slope": slope}


def check_calibration(name: str, simulate: Simulator, run_count: int, options: list[str]) -> bool:
    data = json.loads((WORKLOADS / f"{name}.json").read_text())
    ranks: dict[str, list[float]] = {}
    flagged = []
    with tempfile.TemporaryDirectory() as directory:
        data_file, run_file = Path(directory) / "data.json", Path(directory) / "run.h5"
        for seed in range(run_count):
            true_values = simulate(np.random.default_rng(seed), data)
            data_file.write_text(json.dumps(data))
            if run_sample(WORKLOADS / f"{name}.stan", data_file, seed, options, run_file).status != 0:
                flagged.append(seed)
            with h5py.File(run_file) as run:
                for parameter, value in true_values.items():
                    draws = np.atleast_3d(run["posterior"][parameter][...])[:, :, 0]
                    ranks.setdefault(parameter, []).append(float(np.mean(draws < value)))
    p_values = {parameter: stats.kstest(values, "uniform").pvalue for parameter, values in ranks.items()}
    p_value_text = ", ".join(f"{parameter} {p:.2f}" for parameter, p in p_values.items())
    print(
        f"{name}: {run_count} runs, {len(flagged)} flagged {flagged}; Kolmogorov-Smirnov p-values: {p_value_text}",
        flush=True,
    )
    return bool(min(p_values.values()) > FALSE_ALARM_PROBABILITY / len(p_values))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--runs", type=int, default=200)
    arguments, sample_options = parser.parse_known_args()
    models = {"schools": simulate_schools, "spectrum": simulate_spectrum}
    passed = [check_calibration(name, simulate, arguments.runs, sample_options) for name, simulate in models.items()]
    sys.exit(not all(passed))
