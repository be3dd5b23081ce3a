"""CmdStan's NUTS, built for this processor. Needs $CMDSTAN; works on a copy of it in the cache.

Options: metric=diag_e|dense_e, stanc=O0|O1, warmup=N, delta=X. It runs one chain, so that warm-up is paid once.
Delete the cache's `models` directory to time the compiles again.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pandas as pd
from common import CACHE_DIRECTORY, Job, Run, estimate_draw_count, time_call

MAKE_LOCAL = """
CXX_TYPE=gcc
O=3
CXXFLAGS+=-march=native -mtune=native -fno-math-errno -DNDEBUG
STAN_NO_RANGE_CHECKS=true
PRECOMPILED_HEADERS=true
.SECONDEXPANSION:
peers-toolchain: $$(CMDSTAN_MAIN_O) $$(PRECOMPILED_MODEL_HEADER)
"""


def run_make(cmdstan_directory: Path, *arguments: str) -> None:
    # A conda environment exports -march=nocona -O2, which would override the flags above.
    env = {name: value for name, value in os.environ.items() if name not in ("CXXFLAGS", "CPPFLAGS")}
    subprocess.run(["make", "-C", str(cmdstan_directory), *arguments], env=env, check=True, stdout=subprocess.DEVNULL)


def prepare_toolchain() -> Path:
    """A private CmdStan with its main object and precompiled header rebuilt: once a machine, not once a model."""
    cmdstan_directory = CACHE_DIRECTORY / "cmdstan"
    stamp = cmdstan_directory / "build_seconds.json"
    if not stamp.exists():
        shutil.copytree(os.environ["CMDSTAN"], cmdstan_directory, dirs_exist_ok=True)
        with (cmdstan_directory / "make" / "local").open("a") as local:
            local.write(MAKE_LOCAL)
        _, seconds = time_call(lambda: run_make(cmdstan_directory, "peers-toolchain"))
        stamp.write_text(json.dumps(seconds))
    return cmdstan_directory


def build_model(job: Job, level: str) -> tuple[Path, float]:
    """The model's executable, and the seconds that its compile took when it was made."""
    cmdstan_directory = prepare_toolchain()
    executable = CACHE_DIRECTORY / "models" / level / job.program_key
    source, stamp = executable.with_suffix(".stan"), executable.with_suffix(".seconds")
    if not stamp.exists():
        executable.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(job.model_file, source)
        _, seconds = time_call(lambda: run_make(cmdstan_directory, f"STANCFLAGS=--{level}", str(executable)))
        stamp.write_text(json.dumps(seconds))
    return executable, json.loads(stamp.read_text())


def run_cmdstan(job: Job) -> Run:
    metric, level = job.options.get("metric", "diag_e"), job.options.get("stanc", "O1")
    executable, compile_s = build_model(job, level)
    parameters = job.read_parameter_names()

    def sample_chain(draws: int) -> Run:
        with job.make_temporary_directory() as directory:
            output = Path(directory) / "chain.csv"
            command = [
                str(executable),
                "sample",
                f"num_warmup={job.options.get('warmup', 1000)}",
                f"num_samples={draws}",
            ]
            command += ["adapt", f"delta={job.options.get('delta', 0.8)}", "algorithm=hmc", f"metric={metric}"]
            command += ["random", f"seed={job.seed}", "data", f"file={job.data_file}"]
            command += ["output", f"file={output}", "refresh=0"]
            subprocess.run(command, check=True, capture_output=True, cwd=directory)
            table = pd.read_csv(output, comment="#")
            elapsed = {
                phase: float(s) for s, phase in re.findall(r"(\S+) seconds \((\S+)\)", output.read_text()[-300:])
            }
        values = table[[name for name in table if name.split(".")[0] in parameters]].to_numpy()
        gradients = int(table["n_leapfrog__"].sum()) + len(table)  # one more at the start of each transition
        details = {"metric": metric, "us_per_gradient": 1e6 * elapsed["Sampling"] / gradients}
        return Run(values[None], compile_s, elapsed["Warm-up"], elapsed["Sampling"], details)

    pilot = sample_chain(1000)
    return (
        pilot
        if 2 * pilot.sampling_s > job.seconds
        else sample_chain(estimate_draw_count(job.seconds, 1000, pilot.sampling_s))
    )
