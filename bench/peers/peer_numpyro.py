"""NumPyro's NUTS kernel on a hand-written potential, in one jitted scan that serves warm-up and sampling.

Options: metric=diag|dense|raw (dense without the shrinkage towards 1e-3), log=vector|xla, warmup=N,
form=matrix|horner, chains=N (above 1 they are vectorised).
"""

import hashlib
from dataclasses import replace
from typing import Any

import jax
import jax_models
import numpy as np
from common import CACHE_DIRECTORY, Floats, Job, Run, time_call
from jax import Array, lax
from numpyro.infer.hmc import hmc

DRAWS_PER_CALL = 250

# The best measured metric of each workload, where it is not raw.
BEST_METRICS = {"spectrum": "dense", "logistic": "dense", "schools": "diag", "multilevel": "diag"}


def sample_unconstrained(job: Job, model: jax_models.Model, min_draws: int = 0) -> Run:
    """A run whose draws are still unconstrained."""
    metric = job.options.get("metric", BEST_METRICS.get(job.workload, "raw"))
    warmup, chains = int(job.options.get("warmup", 1000)), int(job.options.get("chains", 1))
    init_kernel, sample_kernel = hmc(lambda u: -model.log_density(u), algo="NUTS")

    def initialise_chain(key: Array) -> Any:
        position = jax.random.uniform(jax.random.fold_in(key, 1), (model.dimension,), minval=-1, maxval=1)
        dense, shrink = metric != "diag", metric != "raw"
        return init_kernel(position, warmup, dense_mass=dense, regularize_mass_matrix=shrink, rng_key=key)

    def run_transition(state: Any, _: None) -> tuple[Any, tuple[Array, Array, Array]]:
        state = sample_kernel(state)
        return state, (state.z, state.num_steps, state.diverging)

    def run_block(state: Any) -> Any:
        return lax.scan(run_transition, state, length=DRAWS_PER_CALL)

    def compile_sampler() -> tuple[Any, Any]:
        key = jax.random.PRNGKey(job.seed)
        if chains == 1:
            state = jax.jit(initialise_chain)(key)
            return state, jax.jit(run_block).lower(state).compile()
        state = jax.jit(jax.vmap(initialise_chain))(jax.random.split(key, chains))
        return state, jax.jit(jax.vmap(run_block)).lower(state).compile()

    (state, compiled), setup_s = time_call(compile_sampler)
    warmup_s = sampling_s = 0.0
    blocks: list[tuple[Array, Array, Array]] = []

    def advance_chains() -> tuple[Array, Array, Array]:
        nonlocal state
        state, output = compiled(state)
        return output[0].block_until_ready(), output[1], output[2]

    for _ in range(-(-warmup // DRAWS_PER_CALL)):
        warmup_s += time_call(advance_chains)[1]
    while sampling_s < job.seconds or len(blocks) * DRAWS_PER_CALL < min_draws:
        output, seconds = time_call(advance_chains)
        sampling_s += seconds
        blocks.append(output)
    draws = np.concatenate([np.reshape(b[0], (chains, DRAWS_PER_CALL, -1)) for b in blocks], axis=1)
    gradients, divergences = (sum(int(np.asarray(b[i]).sum()) for b in blocks) for i in (1, 2))
    details = {"metric": metric, "gradients": gradients, "divergences": divergences}
    return Run(draws, setup_s, warmup_s, sampling_s, details)


def constrain_draws(model: jax_models.Model, draws: Floats) -> Floats:
    return np.asarray(jax.jit(jax.vmap(jax.vmap(model.constrain)))(draws))


def get_pilot_draws(job: Job) -> Floats:
    """Unconstrained posterior draws, (draw, parameter), given to other peers at no cost. Cached."""
    path = CACHE_DIRECTORY / "pilots" / f"{job.model}-{hashlib.sha256(job.data_file.read_bytes()).hexdigest()[:16]}.npy"
    if not path.exists():
        model = jax_models.make_model(job, "vector")
        run = sample_unconstrained(
            replace(job, seconds=0, options={}), model, min_draws=max(4000, 200 * model.dimension)
        )
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, run.draws[0])
    return np.asarray(np.load(path))


def run_numpyro(job: Job) -> Run:
    form = job.options.get("form", "horner" if job.workload == "polynomial_10k" else "matrix")
    model = jax_models.make_model(job, job.options.get("log", "vector"), form)
    run = sample_unconstrained(job, model)
    return replace(run, draws=constrain_draws(model, run.draws))
