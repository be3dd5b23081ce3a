"""Plots the results that compare.py stored: plot.py RESULTS.json IMAGE.png"""

import json
import sys
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

STYLES = {
    "lockstep": ("Lockstep", "#c2410c", "o"),
    "jax-hmc": ("HMC in JAX, tuned for free", "#1d4ed8", "s"),
    "numpyro": ("NumPyro", "#0e7490", "D"),
    "stanli": ("stanli", "#15803d", "^"),
    "nutpie": ("nutpie", "#7e22ce", "v"),
    "cmdstan": ("CmdStan", "#525252", "P"),
    "jags": ("JAGS", "#a16207", "X"),
    "mcmcpack": ("MCMCpack", "#be185d", "*"),
}
PANELS = (
    ("ess_per_s", max, "Effective samples per second of sampling (more is better)"),
    ("seconds_to_ess", min, "Seconds from model file to ESS 10,000 (less is better)"),
)


def get_runs(tool: str, entry: dict[str, Any]) -> list[dict[str, float]]:
    """One run for each measured setting of `tool`."""
    if tool == "lockstep":
        return [entry["lockstep"]]
    return [measurements for peer, measurements in entry["peers"].items() if measurements and peer.split()[0] == tool]


def main(results_file: Path, image_file: Path) -> None:
    results = json.loads(results_file.read_text())
    figure, panels = plt.subplots(1, 2, figsize=(11, 4.2), sharey=True, layout="constrained")
    for axes, (key, best, title) in zip(panels, PANELS, strict=True):
        for tool, (label, colour, marker) in STYLES.items():
            runs = [(row, get_runs(tool, entry)) for row, entry in enumerate(results.values())]
            points = [
                (best(measurements[key] for measurements in tool_runs), row) for row, tool_runs in runs if tool_runs
            ]
            size = 90 if tool == "lockstep" else 32
            axes.scatter(*zip(*points, strict=True), s=size, c=colour, marker=marker, label=label, zorder=3)
        axes.set(xscale="log", xlabel=title, yticks=range(len(results)), yticklabels=list(results))
        axes.grid(color="#e5e5e5")
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=8, frameon=False)
    figure.savefig(image_file, dpi=110)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
