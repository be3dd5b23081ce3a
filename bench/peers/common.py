"""The job description, the cache directory and the scoring that all peers share."""

import hashlib
import json
import os
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
T = TypeVar("T")

PEERS_DIRECTORY = Path(__file__).resolve().parent
CACHE_DIRECTORY = Path(os.environ.get("PEERS_CACHE", Path.home() / ".cache" / "lockstep-peers"))
TARGET_ESS = 10_000
MAX_SCORED_VALUES = 2_500_000


@dataclass(frozen=True)
class Job:
    """One measurement. `options` override a peer's per-workload defaults."""

    workload: str
    model_file: Path
    data_file: Path
    seconds: float = 3.0
    seed: int = 1
    options: dict[str, str] = field(default_factory=dict)

    @property
    def model(self) -> str:
        return self.model_file.stem

    @property
    def program_key(self) -> str:
        """Posteriors that share a program share its build, and the time that the build took."""
        return "m" + hashlib.sha256(self.model_file.read_bytes()).hexdigest()[:16]

    def read_data(self) -> dict[str, Any]:
        return json.loads(self.data_file.read_text())

    def read_parameter_names(self) -> list[str]:
        """The names in the program's parameters block."""
        stanc = Path(os.environ["CMDSTAN"]) / "bin" / "stanc"
        output_text = subprocess.run([stanc, "--info", self.model_file], check=True, capture_output=True).stdout
        return list(json.loads(output_text)["parameters"])

    def make_temporary_directory(self) -> tempfile.TemporaryDirectory[str]:
        CACHE_DIRECTORY.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(prefix=f"{self.workload}-", dir=CACHE_DIRECTORY)


@dataclass(frozen=True)
class Run:
    """The result of one peer. `draws` is (chain, draw, parameter), constrained."""

    draws: Floats
    setup_s: float
    warmup_s: float
    sampling_s: float
    details: dict[str, Any]


def time_call(action: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    result = action()
    return result, time.perf_counter() - start


def estimate_draw_count(seconds: float, pilot_draws: int, pilot_seconds: float) -> int:
    """The number of draws that takes about `seconds`, extrapolated from a pilot run."""
    return min(max(1000, int(pilot_draws * seconds / max(pilot_seconds, 0.002))), 200_000)


def compute_ess(draws: Floats, **options: Any) -> Floats:
    """ArviZ's bulk or tail ESS of each parameter."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        from arviz_stats.base.array import array_stats

        by_parameter = np.ascontiguousarray(np.moveaxis(draws, 2, 0))
        return np.asarray(array_stats.ess(by_parameter, chain_axis=1, draw_axis=2, **options))


def compute_min_ess(draws: Floats) -> float:
    """The lesser of bulk and tail ESS, for the worst parameter that varies."""
    varying = draws[:, :, np.ptp(draws, axis=(0, 1)) > 0]
    return float(
        min(compute_ess(varying, method="bulk").min(), compute_ess(varying, method="tail", prob=(0.05, 0.95)).min())
    )


def score_run(run: Run) -> dict[str, Any]:
    """ArviZ is slower than the fastest peers, so a large run is scored on some of its chains and scaled up."""
    scored = run.draws[: max(4, MAX_SCORED_VALUES // run.draws[0].size)]
    ess_per_s = compute_min_ess(scored) * len(run.draws) / len(scored) / run.sampling_s
    return {
        "setup_s": run.setup_s,
        "warmup_s": run.warmup_s,
        "ess_per_s": ess_per_s,
        "seconds_to_ess": run.setup_s + run.warmup_s + TARGET_ESS / ess_per_s,
        **run.details,
    }
