"""stanli's NUTS in its fast mode, on one chain so that warm-up is paid once. Options: metric=diag_e|dense_e."""

import contextlib
import io
import re
from typing import Any

import numpy as np
import stanli
from common import Job, Run, estimate_draw_count, time_call


def run_stanli(job: Job) -> Run:
    metric = job.options.get("metric", "diag_e")
    model, setup_s = time_call(
        lambda: stanli.Model(stan_file=str(job.model_file), data=str(job.data_file), fast_math=True)
    )

    def sample_chain(draws: int) -> tuple[Any, float, float]:
        with contextlib.redirect_stdout(io.StringIO()) as output_text:
            fit = model.sample(chains=1, seed=job.seed, samples=draws, metric=metric, refresh=10**9)
        elapsed = {phase: float(s) for s, phase in re.findall(r"(\S+) seconds \((\S+)\)", output_text.getvalue())}
        return fit, elapsed["Warm-up"], elapsed["Sampling"]

    fit, warmup_s, sampling_s = sample_chain(1000)
    if 2 * sampling_s < job.seconds:
        fit, warmup_s, sampling_s = sample_chain(estimate_draw_count(job.seconds, 1000, sampling_s))
    columns = [
        fit.draws(name).reshape(1, fit.n_draws, -1) for name in job.read_parameter_names() if name in fit.variables
    ]
    details = {"metric": metric, "divergences": int(fit.divergences.sum())}
    return Run(np.concatenate(columns, axis=2), setup_s, warmup_s, sampling_s, details)
