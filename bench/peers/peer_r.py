"""JAGS and MCMCpack, each run by peer_r.R. Options: glm=yes|no (JAGS's block-updating module)."""

import json
import subprocess
from pathlib import Path

import numpy as np
from common import PEERS_DIRECTORY, Job, Run


def run_r_sampler(tool: str, job: Job) -> Run:
    glm = job.options.get("glm", "yes" if job.model == "polynomial" else "no")
    with job.make_temporary_directory() as directory:
        output = Path(directory) / "draws.bin"
        arguments = [tool, job.model, job.data_file, job.seconds, job.seed, glm, output]
        command = ["Rscript", str(PEERS_DIRECTORY / "peer_r.R"), *map(str, arguments)]
        output_text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        times = json.loads(output_text.splitlines()[-1])
        draws = np.fromfile(output).reshape(times["columns"], -1).T
    return Run(draws[None], times["setup"], times["warmup"], times["sampling"], {})


def run_jags(job: Job) -> Run:
    return run_r_sampler("jags", job)


def run_mcmcpack(job: Job) -> Run:
    return run_r_sampler("mcmcpack", job)
