"""Many-chain random-walk Metropolis and jittered HMC in plain JAX: jit + lax.scan + vmap.

At no cost they get a pilot's mean, covariance and starting points, and a search for their step size and
trajectory length. Only the compile and a short burn-in count towards the time to an answer.

Options: chains=N, layout=first|last (the chain axis), log=vector|xla, grad=reverse|forward,
ynn=on|off (XLA's YNNPACK fusions), form=matrix|horner (the polynomial).
"""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import jax_models
import numpy as np
import peer_numpyro
from common import Floats, Job, Run, compute_min_ess, time_call
from jax import Array, lax

DRAWS_PER_CALL = 20  # of each chain

State = tuple[Array, ...]
StoredDraws = tuple[Array, Array]  # positions, and which proposals were accepted


@dataclass(frozen=True)
class Configuration:
    """The choices that change speed but not the Markov chain."""

    chains: int = 64
    layout: str = "last"
    log: str = "vector"
    grad: str = "reverse"
    ynn: str = "on"
    form: str = "matrix"


@dataclass(frozen=True)
class Tuning:
    step: float
    leapfrogs: int = 1


# The fastest measured configuration of each (algorithm, workload), where it is not the default one.
BEST_CONFIGURATIONS = {
    ("rwm", "polynomial"): Configuration(chains=256, ynn="off", form="horner"),
    ("hmc", "polynomial"): Configuration(chains=256),
    ("rwm", "polynomial_10k"): Configuration(ynn="off", form="horner"),
    ("hmc", "polynomial_10k"): Configuration(chains=16, layout="first"),
    ("hmc", "spectrum"): Configuration(layout="first", ynn="off"),
    ("rwm", "logistic"): Configuration(layout="first", log="xla"),
    ("rwm", "schools"): Configuration(ynn="off"),
    ("hmc", "schools"): Configuration(ynn="off"),
    ("rwm", "multilevel"): Configuration(chains=16, layout="first"),
    ("rwm", "garch"): Configuration(chains=256),
    ("hmc", "mixture"): Configuration(ynn="off"),
}


class Sampler:
    """Chains that move in the pilot's whitened coordinates."""

    def __init__(self, algorithm: str, job: Job, configuration: Configuration, pilot: Floats) -> None:
        self.algorithm, self.configuration = algorithm, configuration
        self.model = jax_models.make_model(job, configuration.log, configuration.form)
        self.thin = max(1, self.model.dimension // 2) if algorithm == "rwm" else 1
        self.mean, self.factor = pilot.mean(axis=0), np.linalg.cholesky(np.cov(pilot.T))
        self.axis = 0 if configuration.layout == "first" else 1
        starts = np.random.default_rng(job.seed).choice(pilot, configuration.chains)
        whitened = np.moveaxis((starts - self.mean) @ np.linalg.inv(self.factor).T, 0, self.axis)
        self.state: Any = (whitened, np.uint64(job.seed << 16))
        options: dict[str, Any] = {} if configuration.ynn == "on" else {"xla_cpu_experimental_ynn_fusion_type": ""}
        self.compiled = jax.jit(self.run_block).lower(self.state, 0.1, 1).compile(options)

    def unwhiten(self, whitened: Array) -> Array:
        if self.axis == 0:
            return jnp.matmul(whitened, self.factor.T) + self.mean
        return jnp.matmul(self.factor, whitened) + self.mean[:, None]

    def compute_log_density(self, whitened: Array) -> Array:
        return jax.vmap(self.model.log_density, self.axis)(self.unwhiten(whitened))

    def compute_gradient(self, whitened: Array) -> Array:
        differentiate: Callable[..., Any] = jax.grad if self.configuration.grad == "reverse" else jax.jacfwd
        gradient = jax.vmap(differentiate(self.model.log_density), self.axis, self.axis)(self.unwhiten(whitened))
        return jnp.matmul(gradient, self.factor) if self.axis == 0 else jnp.matmul(self.factor.T, gradient)

    def broadcast_per_chain(self, values: Array) -> Array:
        return jnp.expand_dims(values, 1 - self.axis)

    def run_block(self, carry: State, step: Array, leapfrogs: Array) -> tuple[State, Array, Array]:
        """DRAWS_PER_CALL draws. The random numbers are made in bulk, which is much faster than inside the scan."""
        whitened, seed = carry
        keys = jax.random.split(jax.random.key(seed, impl="unsafe_rbg"), 3)
        count = (DRAWS_PER_CALL, self.thin) if self.algorithm == "rwm" else (DRAWS_PER_CALL,)
        noise = draw_normals(keys[0], (*count, *whitened.shape))
        threshold = jax_models.vector_log(1 - jax.random.uniform(keys[1], (*count, self.configuration.chains)))

        def metropolis(state: State, random: State) -> tuple[State, Array]:
            proposal = state[0] + step * random[0]
            density = self.compute_log_density(proposal)
            accept = random[1] < density - state[1]
            return (
                jnp.where(self.broadcast_per_chain(accept), proposal, state[0]),
                jnp.where(accept, density, state[1]),
            ), accept

        def thinned_metropolis(state: State, random: State) -> tuple[State, StoredDraws]:
            state, accept = lax.scan(metropolis, state, random)
            return state, (state[0], accept)

        def hamiltonian(state: State, random: State) -> tuple[State, StoredDraws]:
            position, density, gradient = state
            momentum, size = random[0], self.broadcast_per_chain(step * random[2])

            def leapfrog(_: int, phase: State) -> State:
                q = phase[0] + size * phase[1]
                g = self.compute_gradient(q)
                return q, phase[1] + size * g, g

            q, p, g = lax.fori_loop(0, leapfrogs, leapfrog, (position, momentum + 0.5 * size * gradient, gradient))
            end = self.compute_log_density(q)
            kinetic = 0.5 * jnp.sum((p - 0.5 * size * g) ** 2 - momentum**2, axis=1 - self.axis)
            accept = random[1] < end - density - kinetic
            accept_mask = self.broadcast_per_chain(accept)
            state = (
                jnp.where(accept_mask, q, position),
                jnp.where(accept, end, density),
                jnp.where(accept_mask, g, gradient),
            )
            return state, (state[0], accept)

        start: State = (whitened, self.compute_log_density(whitened))
        if self.algorithm == "rwm":
            state, (draws, accept) = lax.scan(thinned_metropolis, start, (noise, threshold))
        else:
            jitter = jax.random.uniform(keys[2], threshold.shape, minval=0.7, maxval=1.3)
            state, (draws, accept) = lax.scan(
                hamiltonian, (*start, self.compute_gradient(whitened)), (noise, threshold, jitter)
            )
        return (state[0], seed + np.uint64(1 << 32)), draws, accept.mean()

    def advance(self, tuning: Tuning, seconds: float = 0, draws: int = 1) -> tuple[list[Array], float, float]:
        """Runs for at least `seconds` and `draws` a chain. Returns the blocks, the acceptance rate and the time."""
        blocks: list[Array] = []
        accepted, start = [], time.perf_counter()
        while len(blocks) * DRAWS_PER_CALL < draws or time.perf_counter() - start < seconds:
            self.state, block, rate = self.compiled(self.state, tuning.step, tuning.leapfrogs)
            blocks.append(block.block_until_ready())
            accepted.append(rate)
        elapsed = time.perf_counter() - start
        return blocks, float(np.mean(accepted)), elapsed

    def concatenate_draws(self, blocks: list[Array]) -> Floats:
        """(chain, draw, parameter), unconstrained."""
        whitened = np.moveaxis(np.concatenate(blocks), 1 + self.axis, 0)
        return np.asarray(self.mean + whitened @ self.factor.T)


def draw_normals(key: Array, shape: tuple[int, ...]) -> Array:
    """Box-Muller in vectorisable operations: faster than jax.random.normal in float64. The first size is even."""
    radial, angular = jax.random.uniform(key, (2, shape[0] // 2, *shape[1:]))
    radius, half = jnp.sqrt(-2 * jax_models.vector_log(1 - radial)), np.pi * (angular - 0.5)
    sine, cosine = jnp.ones_like(half), jnp.ones_like(half)
    for k in range(20, 0, -2):
        sine, cosine = 1 - half * half * sine * (1 / (k * (k + 1))), 1 - half * half * cosine * (1 / (k * (k - 1)))
    sine *= half
    return jnp.concatenate([radius * 2 * sine * cosine, radius * (cosine * cosine - sine * sine)])


def tune_step_size(sampler: Sampler, tuning: Tuning, target: float) -> Tuning:
    """Moves the step size until about `target` of the proposals are accepted."""
    for iteration in range(8):
        _, rate, _ = sampler.advance(tuning)
        tuning = replace(tuning, step=tuning.step * float(np.exp(1.5 * (rate - target) / (1 + iteration / 4))))
    return tuning


def tune_sampler(sampler: Sampler) -> Tuning:
    dimension = sampler.model.dimension
    if sampler.algorithm == "rwm":
        return tune_step_size(sampler, Tuning(2.38 / dimension**0.5), 0.234 + 0.2 / dimension)

    def measure_ess_rate(tuning: Tuning) -> float:
        blocks, _, seconds = sampler.advance(tuning, draws=max(100, 12_000 // sampler.configuration.chains))
        draws = sampler.concatenate_draws(blocks)[:, :, :12]  # the hyperparameters come first
        return compute_min_ess(draws) / seconds

    candidates = set()
    for target in (0.7, 0.8, 0.9):
        step = tune_step_size(sampler, Tuning(dimension**-0.25, round(2 * dimension**0.25)), target).step
        candidates |= {Tuning(step, max(1, round(length / step))) for length in (1.5, 2.1, 2.7)}
    return max(candidates, key=measure_ess_rate)


def run_sampler(algorithm: str, job: Job) -> Run:
    defaults: dict[str, Any] = asdict(BEST_CONFIGURATIONS.get((algorithm, job.workload), Configuration()))
    configuration = Configuration(
        **{name: type(value)(job.options.get(name, value)) for name, value in defaults.items()}
    )
    pilot = peer_numpyro.get_pilot_draws(job)
    sampler, setup_s = time_call(lambda: Sampler(algorithm, job, configuration, pilot))
    tuning, tuning_s = time_call(lambda: tune_sampler(sampler))
    _, _, warmup_s = sampler.advance(tuning, draws=DRAWS_PER_CALL)
    blocks, acceptance, sampling_s = sampler.advance(tuning, seconds=job.seconds, draws=200)
    draws = peer_numpyro.constrain_draws(sampler.model, sampler.concatenate_draws(blocks))
    details = {**asdict(configuration), **asdict(tuning), "thin": sampler.thin, "acceptance": acceptance}
    details |= {"free_tuning_s": tuning_s}
    return Run(draws, setup_s, warmup_s, sampling_s, details)


def run_rwm(job: Job) -> Run:
    return run_sampler("rwm", job)


def run_hmc(job: Job) -> Run:
    return run_sampler("hmc", job)
