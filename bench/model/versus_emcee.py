"""Counts the evaluations that emcee needs for a bulk and tail ESS of 1,000 on the polynomial, burn-in included.

Compare with `bench_model --benchmark_filter=evaluations`. emcee starts in a small ball at the mode at no cost, gets
the best burn-in in hindsight, and has no test of R-hat.
"""

import json
from pathlib import Path

import arviz
import emcee
import numpy as np
from numpy.typing import NDArray

DATA = json.loads((Path(__file__).parents[1] / "workloads/polynomial.json").read_text())
DESIGN = np.vander(DATA["x"], 5, increasing=True)


def compute_log_density(points: NDArray[np.float64]) -> NDArray[np.float64]:
    """Returns the log density of the coefficients and log sigma2 for each walker."""
    squares = np.sum((DATA["y"] - points[:, :5] @ DESIGN.T) ** 2, axis=1)
    inside = np.all(np.abs(points[:, :5]) < 200, axis=1)
    with np.errstate(over="ignore"):
        return np.where(inside, -0.5 * squares * np.exp(-points[:, 5]) - 0.5 * len(DESIGN) * points[:, 5], -np.inf)


def has_target_ess(chain: NDArray[np.float64]) -> bool:
    elements = [chain[:, :, i].T for i in reversed(range(chain.shape[2]))]
    return all(
        arviz.ess(x, method="bulk") >= 1000 and arviz.ess(x, method="tail", prob=(0.05, 0.95)) >= 1000 for x in elements
    )


def count_evaluations(move: emcee.moves.Move, walkers: int, seed: int) -> int:
    np.random.seed(seed)
    sampler = emcee.EnsembleSampler(walkers, 6, compute_log_density, moves=move, vectorize=True)
    coefficients, squares, *_ = np.linalg.lstsq(DESIGN, DATA["y"])
    mode: NDArray[np.float64] = np.append(coefficients, np.log(squares / len(DESIGN)))
    sampler.run_mcmc(mode + 1e-3 * np.random.normal(size=(walkers, 6)), 1000)
    while not any(has_target_ess(sampler.get_chain(discard=sampler.iteration // part)) for part in (2, 4, 8)):
        sampler.run_mcmc(None, sampler.iteration // 8)
    return sampler.iteration * walkers


if __name__ == "__main__":
    for name, move in (("differential evolution", emcee.moves.DEMove()), ("stretch", emcee.moves.StretchMove())):
        for walkers in (16, 32):
            counts = [count_evaluations(move, walkers, seed) for seed in range(3)]
            print(f"{name}, {walkers} walkers: {np.mean(counts):,.0f} evaluations")
