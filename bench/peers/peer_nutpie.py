"""nutpie's NUTS on a BridgeStan build for this processor, on one chain. Options: adaptation=diag|low_rank."""

from typing import Any

import numpy as np
import nutpie
from common import CACHE_DIRECTORY, Job, Run, estimate_draw_count, time_call

FLAGS = ["O=3", "CXXFLAGS_OPTIM=-march=native -fno-math-errno -DNDEBUG", "STAN_NO_RANGE_CHECKS=true"]


def build_model(job: Job) -> tuple[Any, float]:
    """The compiled model, and the seconds that its compile took when it was made."""
    model, seconds = time_call(
        lambda: nutpie.compile_stan_model(
            filename=str(job.model_file), extra_compile_args=FLAGS, extra_stanc_args=["--O1"], cache=True
        )
    )
    stamp = CACHE_DIRECTORY / "nutpie" / f"{job.program_key}.seconds"
    if not stamp.exists():
        stamp.parent.mkdir(parents=True, exist_ok=True)
        stamp.write_text(str(seconds))
    return model.with_data(**job.read_data()), float(stamp.read_text())


def run_nutpie(job: Job) -> Run:
    adaptation = job.options.get("adaptation", "diag")
    model, compile_s = build_model(job)

    def sample_chain(draws: int) -> tuple[Any, float]:
        settings = {"chains": 1, "cores": 1, "seed": job.seed, "save_warmup": False, "progress_bar": False}
        return time_call(lambda: nutpie.sample(model, draws=draws, adaptation=adaptation, **settings))

    sample_chain(1)  # the first call imports what builds the result
    _, warmup_s = sample_chain(1)
    draws = estimate_draw_count(job.seconds, 1000, sample_chain(1000)[1] - warmup_s)
    trace, total_s = sample_chain(draws)
    columns = [trace.posterior[name].to_numpy().reshape(1, draws, -1) for name in job.read_parameter_names()]
    return Run(np.concatenate(columns, axis=2), compile_s, warmup_s, total_s - warmup_s, {"adaptation": adaptation})
