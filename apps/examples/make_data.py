"""Simulates the tutorials' tables, in this directory. polynomial.csv is the benchmark's."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike


def save_table(name: str, header: str, formats: str, *columns: ArrayLike) -> None:
    np.savetxt(Path(__file__).with_name(name), np.column_stack(columns), fmt=formats, header=header, comments="")


def main() -> None:
    random = np.random.default_rng(1)
    x = np.sort(random.uniform(0, 1, 3000)).round(4)
    y = 10 - 2 * x + 7.5 * x**2 - 3.3 * x**3 - 3.2 * x**4 + random.normal(0, 0.1, x.size)
    save_table("polynomial_more.csv", "x,y", "%.4f,%.3f", x, y)

    random = np.random.default_rng(2)
    energy = np.arange(10, 70) + 0.5
    background = 2000 / 30 * np.exp(-energy / 30)
    peak = 100 * np.exp(-0.5 * ((energy - 42) / 2) ** 2) / (2 * np.sqrt(2 * np.pi))
    save_table("spectrum_peak.csv", "energy,counts", "%.1f,%d", energy, random.poisson(background + peak))
    save_table("spectrum_flat.csv", "energy,counts", "%.1f,%d", energy, random.poisson(background))


if __name__ == "__main__":
    main()
