"""The workloads as float64 JAX densities on Stan's unconstrained scale.

Each does the Stan program's work for every observation: no sufficient statistics.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from common import Job
from jax import Array, lax

jax.config.update("jax_enable_x64", True)

Transform = Callable[[Array], Array]


@dataclass(frozen=True)
class Model:
    dimension: int
    log_density: Transform
    constrain: Transform


@jax.custom_jvp
def vector_log(x: Array) -> Array:
    """log of a positive normal number, to a few ulp, in operations that XLA vectorises (its float64 log is scalar)."""
    shifted = lax.bitcast_convert_type(x, jnp.uint64) + np.uint64(0x3FF0000000000000 - 0x3FE6A09E667F3BCD)
    exponent = lax.bitcast_convert_type((shifted >> 52) | np.uint64(0x4330000000000000), jnp.float64) - (2.0**52 + 1023)
    mantissa = lax.bitcast_convert_type((shifted & np.uint64(2**52 - 1)) + np.uint64(0x3FE6A09E667F3BCD), jnp.float64)
    s = (mantissa - 1) / (mantissa + 1)
    series = 2 / 19 * s * s + 2 / 17
    for k in range(15, 0, -2):
        series = series * (s * s) + 2 / k
    return jnp.where((x > 0) & (x < jnp.inf), exponent * math.log(2) + s * series, jnp.nan)


vector_log.defjvps(lambda tangent, _, x: tangent / x)


def make_softplus(log: Transform) -> Transform:
    """log(1 + exp(x)), whose derivative takes no logarithm (jax.nn.softplus's does)."""
    softplus = jax.custom_jvp(lambda x: jnp.maximum(x, 0) + log(1 + jnp.exp(-jnp.abs(x))))
    softplus.defjvps(lambda tangent, _, x: tangent / (1 + jnp.exp(-x)))
    return softplus


def compute_interval_log_jacobian(u: Array, log: Transform) -> Array:
    """The log Jacobian of an interval transform, up to a constant."""
    return jnp.sum(u - 2 * make_softplus(log)(u))


def sigmoid(u: Array) -> Array:
    return 1 / (1 + jnp.exp(-u))


def make_polynomial(data: dict[str, Any], log: Transform, horner: bool) -> Model:
    x, y, order = np.array(data["x"]), np.array(data["y"]), data["order"]
    powers = np.vander(x, order + 1, increasing=True)

    def constrain(u: Array) -> Array:
        return jnp.append(400 * sigmoid(u[:-1]) - 200, jnp.exp(u[-1]))

    def log_density(u: Array) -> Array:
        c = 400 * sigmoid(u[:-1]) - 200
        mu = reduce(lambda total, k: total * x + c[k], reversed(range(order)), c[order]) if horner else powers @ c
        return compute_interval_log_jacobian(u[:-1], log) - 0.5 * (
            len(y) * u[-1] + jnp.sum((y - mu) ** 2) * jnp.exp(-u[-1])
        )

    return Model(order + 2, log_density, constrain)


def make_spectrum(data: dict[str, Any], log: Transform) -> Model:
    energy, counts, bin_width = np.array(data["energy"]), np.array(data["counts"], float), data["bin_width"]
    lower, upper = jnp.array([0, 30, 0.5, 0, 5]), jnp.array([1000, 70, 6, 20000, 200])

    def constrain(u: Array) -> Array:
        return lower + (upper - lower) * sigmoid(u)

    def log_density(u: Array) -> Array:
        signal, mass, width, background, slope = constrain(u)
        peak = bin_width * signal / (width * math.sqrt(2 * math.pi)) * jnp.exp(-0.5 / width**2 * (energy - mass) ** 2)
        rate = peak + bin_width * background / slope * jnp.exp(-1 / slope * energy)
        return compute_interval_log_jacobian(u, log) + jnp.sum(counts * log(rate) - rate)

    return Model(5, log_density, constrain)


def make_logistic(data: dict[str, Any], log: Transform) -> Model:
    design = np.column_stack([np.ones(data["N"]), data["X"]])
    signed = design * (1 - 2 * np.array(data["y"]))[:, None]
    precision = np.array([5.0] + [2.5] * data["K"]) ** -2

    def log_density(u: Array) -> Array:
        return -0.5 * jnp.sum(precision * u * u) - jnp.sum(make_softplus(log)(signed @ u))

    return Model(data["K"] + 1, log_density, lambda u: u)


def make_schools(data: dict[str, Any], log: Transform) -> Model:
    y, precision = np.array(data["y"], float), np.array(data["sigma"], float) ** -2

    def log_density(u: Array) -> Array:
        mu, tau, z = u[0], jnp.exp(u[1]), u[2:]
        prior = u[1] - mu * mu / 50 - log(1 + tau * tau / 25)
        return prior - 0.5 * jnp.sum(z * z + precision * (y - mu - tau * z) ** 2)

    return Model(data["J"] + 2, log_density, lambda u: u.at[1].set(jnp.exp(u[1])))


def make_multilevel(data: dict[str, Any], log: Transform) -> Model:
    group, x, y = np.array(data["group"]) - 1, np.array(data["x"]), np.array(data["y"])

    def log_density(u: Array) -> Array:
        mu, slope, tau, sigma, z = u[0], u[1], jnp.exp(u[2]), jnp.exp(u[3]), u[4:]
        residual = y - (mu + tau * z).at[group].get(mode="promise_in_bounds") - slope * x
        prior = u[2] + u[3] - 0.5 * ((mu * mu + slope * slope) / 100 + tau * tau + sigma * sigma + jnp.sum(z * z))
        return prior - len(y) * u[3] - 0.5 * jnp.sum(residual**2) / sigma**2

    return Model(data["J"] + 4, log_density, lambda u: u.at[2:4].set(jnp.exp(u[2:4])))


def make_garch(data: dict[str, Any], log: Transform) -> Model:
    y, first = np.array(data["y"]), data["first_variance"]

    def constrain(u: Array) -> Array:
        return jnp.stack([u[0], jnp.exp(u[1]), sigmoid(u[2]), sigmoid(-u[2]) * sigmoid(u[3])])

    def log_density(u: Array) -> Array:
        mu, omega, shock, persistence = jnp.unstack(constrain(u))

        def update_variance(variance: Array, observed: Array) -> tuple[Array, Array]:
            return omega + shock * (observed - mu) ** 2 + persistence * variance, variance

        _, v = lax.scan(update_variance, first + 0 * mu, jnp.asarray(y))
        jacobian = u[1] + compute_interval_log_jacobian(u[2:], log) - make_softplus(log)(u[2])
        return jacobian - mu * mu / 200 - omega * omega / 8 - 0.5 * jnp.sum(log(v) + (y - mu) ** 2 / v)

    return Model(4, log_density, constrain)


def make_mixture(data: dict[str, Any], log: Transform) -> Model:
    y, softplus = np.array(data["y"]), make_softplus(log)

    def constrain(u: Array) -> Array:
        return jnp.stack([u[0], u[0] + jnp.exp(u[1]), jnp.exp(u[2]), jnp.exp(u[3]), sigmoid(u[4])])

    def log_density(u: Array) -> Array:
        mu1, mu2 = u[0], u[0] + jnp.exp(u[1])
        one = -softplus(-u[4]) - u[2] - 0.5 * jnp.exp(-2 * u[2]) * (y - mu1) ** 2
        two = -softplus(u[4]) - u[3] - 0.5 * jnp.exp(-2 * u[3]) * (y - mu2) ** 2
        prior = (
            u[1]
            - (mu1 * mu1 + mu2 * mu2) / 50
            - 0.5 * (u[2] ** 2 + u[3] ** 2)
            + 5 * compute_interval_log_jacobian(u[4], log)
        )
        return prior + jnp.sum(one + softplus(two - one))

    return Model(5, log_density, constrain)


def make_model(job: Job, log: str, form: str = "matrix") -> Model:
    """`log` is "vector" (`vector_log`) or "xla" (jnp.log). `form` is the polynomial's: "matrix" or "horner"."""
    logs: dict[str, Transform] = {"vector": vector_log, "xla": jnp.log}
    if job.model == "polynomial":
        return make_polynomial(job.read_data(), logs[log], horner=form == "horner")
    builders = {
        "spectrum": make_spectrum,
        "logistic": make_logistic,
        "schools": make_schools,
        "multilevel": make_multilevel,
        "garch": make_garch,
        "mixture": make_mixture,
    }
    return builders[job.model](job.read_data(), logs[log])
