"""Evaluates a Stan program with Lockstep at random points, and with stanli or CmdStan at the same points."""

import csv
import hashlib
import json
import re
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import stanli
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

# Draws at one point, which distinguish the random quantities from the deterministic ones.
SEED_COUNT = 100


@dataclass
class Evaluation:
    """Each array has the points on its first axis."""

    lp: Array
    # In the order of Lockstep's coordinates.
    gradient: Array
    values: dict[str, Array]
    gradient_seconds: float


@dataclass
class Probe:
    evaluation: Evaluation
    parameters: list[str]
    setup_seconds: float
    warnings: str
    # For each of Lockstep's coordinates, its index among Stan's.
    stan_indexes: list[int]


# The rows and columns that each type of matrix has beyond its unconstrained coordinates.
MATRIX_TYPES = {
    "matrix": (0, 0),
    "row_stochastic_matrix": (0, 1),
    "column_stochastic_matrix": (1, 0),
    "sum_to_zero_matrix": (1, 1),
}


def find_stan_indexes(program: Path, variables: list[dict[str, Any]], coordinates: list[str]) -> list[int]:
    """Stan orders the coordinates of each matrix by columns, and Lockstep by rows. All other orders are equal."""
    source = re.sub(r"//[^\n]*|/\*.*?\*/", "", program.read_text(), flags=re.DOTALL)
    block = re.findall(r"(?:^|\})\s*parameters\s*\{(.*?)\}", source, flags=re.DOTALL)[0]
    owners = np.array([re.split(r"[\[ ]", coordinate)[0] for coordinate in coordinates])
    indexes = np.arange(len(coordinates))
    for variable in variables:
        is_owned = owners == variable["name"]
        pattern = rf"\b({'|'.join(MATRIX_TYPES)})\b[^;]*\]\s*(\w+\s*,\s*)*{re.escape(variable['name'])}\s*[,;]"
        if is_owned.any() and (declaration := re.search(pattern, block)):
            row_count, column_count = np.subtract(variable["shape"][-2:], MATRIX_TYPES[declaration[1]])
            indexes[is_owned] = indexes[is_owned].reshape(-1, column_count, row_count).swapaxes(1, 2).ravel()
    return [int(index) for index in indexes]


def run_probe(probe: Path, program: Path, data: Path | None) -> Probe:
    completed = subprocess.run([probe, program, *([data] if data else [])], capture_output=True, text=True, timeout=300)
    if completed.returncode != 0:
        raise RuntimeError(completed.stderr or f"signal {-completed.returncode}")
    result = json.loads(completed.stdout)
    lp, gradient, flat = (np.array([p[key] for p in result["points"]], float) for key in ("lp", "gradient", "values"))
    values = {}
    for variable in result["variables"]:
        part, flat = np.split(flat, [int(np.prod(variable["shape"]))], axis=1)
        values[variable["name"]] = part.reshape([len(lp), *variable["shape"]])
    evaluation = Evaluation(lp[:, 0], gradient, values, result["gradient_seconds"])
    parameters = [variable["name"] for variable in result["variables"] if variable["parameter"]]
    stan_indexes = find_stan_indexes(program, result["variables"], result["coordinates"])
    return Probe(evaluation, parameters, result["setup"], completed.stderr, stan_indexes)


def find_deterministic_quantities(columns: list[str], draws: Array, actual: Probe) -> dict[str, Array]:
    """Those that are the same in all of `draws[seed, point, column]`."""
    variable_names = np.array([re.sub(r"\.\d+", "", column).replace(":", ".") for column in columns])
    values: dict[str, np.ndarray] = {}
    for name, array in actual.evaluation.values.items():
        variable_draws = draws[:, :, variable_names == name]
        if not all(np.array_equal(variable_draws[0], other, equal_nan=True) for other in variable_draws):
            continue
        values[name] = np.empty(array.shape)
        for column, numbers in zip(np.array(columns)[variable_names == name], variable_draws[0].T, strict=True):
            index: tuple[slice | int, ...] = (slice(None), *(int(i) - 1 for i in re.findall(r"\.(\d+)", column)))
            values[name][index] = numbers
    return values


def run_stanli(program: Path, data: Path | None, actual: Probe) -> Evaluation:
    def measure_min_seconds(timed_model: Any, position: Array) -> float:
        times = []
        end = time.perf_counter() + 0.03
        while (start := time.perf_counter()) < end:
            timed_model.log_density_gradient(position)
            times.append(time.perf_counter() - start)
        return min(times)

    model = stanli.bridgestan_model(stan_file=program, data=data)
    flat = np.hstack([np.array([x.ravel("F") for x in actual.evaluation.values[name]]) for name in actual.parameters])
    positions = [model.param_unconstrain(point) for point in flat]
    lp, gradient = zip(*(model.log_density_gradient(position) for position in positions), strict=True)
    seeds = range(SEED_COUNT if "_rng" in program.read_text() else 1)
    draws = [
        [model.param_constrain(x, include_tp=True, include_gq=True, rng=model.new_rng(seed)) for x in positions]
        for seed in seeds
    ]
    values = find_deterministic_quantities(model.param_names(include_tp=True, include_gq=True), np.array(draws), actual)
    # The time for the smallest model is taken to be the cost of a call from Python.
    trivial_model = stanli.bridgestan_model(stan_code="parameters { real x; } model { target += x; }")
    seconds = measure_min_seconds(model, positions[0]) - measure_min_seconds(trivial_model, np.zeros(1))
    return Evaluation(np.array(lp), np.array(gradient)[:, actual.stan_indexes], values, seconds)


def build_with_cmdstan(cmdstan_directory: Path, program: Path) -> Path:
    """Keeps the executable in CmdStan's directory, so that a program is compiled once."""
    source = cmdstan_directory / "models" / f"m{hashlib.sha256(program.read_bytes()).hexdigest()[:16]}.stan"
    if source.with_suffix("").exists():
        return source.with_suffix("")
    source.parent.mkdir(exist_ok=True)
    shutil.copyfile(program, source)
    flags = f"STANCFLAGS+=--include-paths={program.resolve().parent}"
    subprocess.run(
        ["make", "-C", cmdstan_directory, flags, source.with_suffix("")], check=True, stdout=subprocess.DEVNULL
    )
    return source.with_suffix("")


def run_cmdstan(cmdstan_directory: Path, program: Path, data: Path | None, actual: Probe) -> Evaluation:
    executable = build_with_cmdstan(cmdstan_directory.resolve(), program)
    with tempfile.TemporaryDirectory() as directory:
        point, output = Path(directory) / "point.json", Path(directory) / "output.csv"

        def run(arguments: str) -> tuple[list[str], Array]:
            files = [*(["data", f"file={data.resolve()}"] if data else []), "output", f"file={output}", "sig_figs=18"]
            command = [str(executable), *arguments.split(), f"init={point}", *files]
            completed = subprocess.run(command, capture_output=True, text=True, cwd=directory)
            if completed.returncode != 0:
                raise RuntimeError(completed.stderr)
            columns, *rows = csv.reader(
                line for line in output.read_text().splitlines() if line and not line.startswith("#")
            )
            return columns, np.array(rows, float)

        def measure_leapfrog_seconds(step_count: int) -> float:
            """From one trajectory of steps so short that it stays at the point."""
            trajectory = f"algorithm=hmc engine=static int_time={step_count}e-15 stepsize=1e-15"
            run(f"sample num_warmup=0 num_samples=1 adapt engaged=0 {trajectory}")
            return float(re.findall(r"(\S+) seconds \(Sampling\)", output.read_text()[-300:])[0])

        densities, draws = [], []
        for i in range(len(actual.evaluation.lp)):
            values: dict[str, Any] = {}
            for name in actual.parameters:
                variable, _, member = name.partition(".")
                value = actual.evaluation.values[name][i].tolist()
                values[variable] = {**values.get(variable, {}), member: value} if member else value
            point.write_text(json.dumps(values))
            densities.append(run(f"log_prob constrained_params={point}")[1][0])
            columns, rows = run(f"sample algorithm=fixed_param num_warmup=0 adapt engaged=0 num_samples={SEED_COUNT}")
            draws.append(rows)
        step_count = 10
        while (seconds := measure_leapfrog_seconds(step_count)) < 0.05:
            step_count *= 4
    table = np.array(densities)
    quantities = find_deterministic_quantities(columns, np.array(draws).swapaxes(0, 1), actual)
    return Evaluation(table[:, 0], table[:, 1:][:, actual.stan_indexes], quantities, seconds / step_count)


def compute_relative_error(actual: Array, expected: Array, scale: Array | float) -> float:
    same = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    with np.errstate(invalid="ignore"):
        errors = np.where(same, 0, np.abs(actual - expected) / np.maximum(scale, 1))
    return float(np.nan_to_num(errors, nan=np.inf, posinf=np.inf).max(initial=0))


@dataclass
class Errors:
    lp: float
    gradient: float
    values: dict[str, float]


def compare(actual: Evaluation, expected: Evaluation) -> Errors:
    """Stan drops constants, so the densities are compared by their differences between points."""
    differences = expected.lp[1:] - expected.lp[0]
    return Errors(
        compute_relative_error(actual.lp[1:] - actual.lp[0], differences, np.abs(differences)),
        compute_relative_error(
            actual.gradient, expected.gradient, np.abs(expected.gradient).max(axis=1, keepdims=True, initial=0)
        ),
        {
            name: compute_relative_error(actual.values[name], value, np.abs(value))
            for name, value in expected.values.items()
        },
    )
