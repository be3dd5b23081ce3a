"""Hard posteriors as Stan programs in a vector x, each with a way to draw from it exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
RANDOM = np.random.default_rng(1)
DRAW_COUNT = 100_000


@dataclass(frozen=True)
class Target:
    declaration: str
    model: str
    draw: Callable[[], Floats]

    def format_program(self) -> str:
        return f"parameters {{ {self.declaration} x; }}\nmodel {{ {self.model} }}\n"


def draw_normals(dimension: int) -> Floats:
    return RANDOM.standard_normal((DRAW_COUNT, dimension))


def draw_mixture(weights: list[float], means: list[float], scales: list[float], dimension: int) -> Floats:
    component = RANDOM.choice(len(weights), DRAW_COUNT, p=weights)
    return np.array(means)[component, None] + np.array(scales)[component, None] * draw_normals(dimension)


def draw_autoregression(dimension: int, rho: float) -> Floats:
    x = draw_normals(dimension)
    for i in range(1, dimension):
        x[:, i] = rho * x[:, i - 1] + np.sqrt(1 - rho**2) * x[:, i]
    return x


def draw_bananas(pair_count: int, curvature: float, scale: float) -> Floats:
    x = draw_normals(2 * pair_count)
    x[:, pair_count:] = curvature * x[:, :pair_count] ** 2 + scale * x[:, pair_count:]
    return x


def draw_funnel(dimension: int, scale: float) -> Floats:
    x = draw_normals(dimension)
    x[:, 0] *= scale
    x[:, 1:] *= np.exp(x[:, :1] / 2)
    return x


def draw_ring() -> Floats:
    radius, angle = RANDOM.normal(5, 0.2, DRAW_COUNT), RANDOM.uniform(0, 2 * np.pi, DRAW_COUNT)
    return np.stack([radius * np.cos(angle), radius * np.sin(angle)], axis=1)


def draw_discontinuous() -> Floats:
    x = np.abs(draw_normals(3))
    return np.where(RANDOM.random(x.shape) < 1 / (1 + np.exp(-2)), x, -x)


def format_two_normals(weight: float, first: tuple[float, float], second: tuple[float, float]) -> str:
    parts = ", ".join(f"normal_lpdf(x | {mean}, {scale})" for mean, scale in (first, second))
    return f"target += log_mix({weight}, {parts});"


BOX = "vector<lower=-20, upper=20>[10]"
FUNNEL = "x[1] ~ normal(0, {}); x[2:] ~ normal(0, exp(x[1] / 2));"

TARGETS = {
    "skewed gamma": Target("vector<lower=0>[5]", "x ~ gamma(0.3, 1);", lambda: RANDOM.gamma(0.3, 1, (DRAW_COUNT, 5))),
    "lognormal, undeclared bound": Target("vector[3]", "x ~ lognormal(0, 1);", lambda: np.exp(draw_normals(3))),
    "Cauchy in 5": Target("vector[5]", "x ~ cauchy(0, 1);", lambda: draw_normals(5) / draw_normals(5)),
    "Student-t in 20": Target(
        "vector[20]",
        "target += -11.5 * log1p(dot_self(x) / 3);",
        lambda: draw_normals(20) / np.sqrt(RANDOM.chisquare(3, (DRAW_COUNT, 1)) / 3),
    ),
    "Laplace in 30": Target(
        "vector[30]", "x ~ double_exponential(0, 1);", lambda: RANDOM.laplace(size=(DRAW_COUNT, 30))
    ),
    "thin banana": Target(
        "vector[2]", "x[1] ~ std_normal(); x[2] ~ normal(x[1]^2, 0.1);", lambda: draw_bananas(1, 1, 0.1)
    ),
    "five bananas": Target(
        "vector[10]", "x[:5] ~ std_normal(); x[6:] ~ normal(square(x[:5]), 0.5);", lambda: draw_bananas(5, 1, 0.5)
    ),
    "ring": Target("vector[2]", "target += normal_lpdf(norm2(x) | 5, 0.2) - log(norm2(x));", draw_ring),
    "autoregression in 300": Target(
        "vector[300]",
        "x[1] ~ std_normal(); x[2:] ~ normal(0.99 * x[:299], sqrt(1 - 0.99^2));",
        lambda: draw_autoregression(300, 0.99),
    ),
    "common factor in 1000": Target(
        "vector[1000]",
        "target += -0.5 * (dot_self(x) - square(sum(x)) * 25 / 25001);",
        lambda: draw_normals(1000) + 5 * draw_normals(1),
    ),
    "discontinuities": Target(
        "vector[3]", "x ~ std_normal(); for (i in 1:3) if (x[i] > 0) target += 2;", draw_discontinuous
    ),
    "support boundaries": Target("vector[4]", "x ~ exponential(1);", lambda: RANDOM.exponential(size=(DRAW_COUNT, 4))),
    "three modes": Target(
        "vector[5]",
        "target += log_sum_exp([log(0.2) + normal_lpdf(x | -8, 0.5), log(0.5) + normal_lpdf(x | 0, 1),"
        " log(0.3) + normal_lpdf(x | 10, 2)]);",
        lambda: draw_mixture([0.2, 0.5, 0.3], [-8, 0, 10], [0.5, 1, 2], 5),
    ),
    "far mode in a box": Target(
        BOX, format_two_normals(0.3, (0, 1), (12, 1)), lambda: draw_mixture([0.3, 0.7], [0, 12], [1, 1], 10)
    ),
    "two modes in 50": Target(
        "vector[50]",
        format_two_normals(0.4, (-3, 1), (3, 0.5)),
        lambda: draw_mixture([0.4, 0.6], [-3, 3], [1, 0.5], 50),
    ),
    "spike and slab": Target(
        "vector[3]", format_two_normals(0.5, (0, 0.05), (1, 3)), lambda: draw_mixture([0.5, 0.5], [0, 1], [0.05, 3], 3)
    ),
    "mild funnel": Target("vector[10]", FUNNEL.format(1), lambda: draw_funnel(10, 1)),
    "Neal's funnel": Target("vector[10]", FUNNEL.format(3), lambda: draw_funnel(10, 3)),
}
