"""Writes the references of sweep_test.cpp: seeded points with arguments from 1e-300 to 1e300, evaluated by mpmath.

A line that starts with # is `name;Stan expression;operand types`. Each other line is
`operands;value, allowed error below, above, and of an elasticity;elasticities`, where an elasticity is x df/dx.

The allowed errors are what changing every real operand by a relative PERTURBATION can do to the exact result. That is
the rounding error of the logarithm of 1e300, so an operand that is a parameter with a bound is not known any better.
"""

import argparse
import functools
import math
import random
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp
import sweep_oracles as exact
from mpmath import exp, log, log1p, loggamma, pi, sqrt
from scipy import special
from sweep_oracles import bounded_exp, from_hazard, from_lower, from_upper, lbeta, lchoose, log1p_exp, log_ncdf, log_phi

PERTURBATION = 1e-13
OVERFLOW = 1e300
MAX_INT = 2**31 - 1
# Points that share all operands but the first. The test also sums each such group in one statement.
GROUP_SIZE = 3
generator = random.Random()


def draw_positive(max_exponent=300):
    low, high = generator.choice([(-1, 1.5), (-20, 20), (-max_exponent, max_exponent)])
    return 10 ** generator.uniform(max(low, -max_exponent), min(high, max_exponent))


def draw_real(max_exponent=300):
    return generator.choice([-1, 1]) * draw_positive(max_exponent)


def draw_probability():
    odds = draw_positive()
    return odds / (1 + odds) if odds < 1e11 else generator.random()


def draw_count():
    return generator.choice([0, 1, generator.randrange(30), *(int(10 ** generator.uniform(0, 9.3)) for _ in range(3))])


# The letters of an operand list: the type for the test, and the generator.
OPERAND_KINDS = {
    "p": ("p", draw_positive),
    "r": ("r", draw_real),
    "u": ("r", draw_probability),
    "n": ("i", draw_count),
    "k": ("i", lambda: generator.randrange(12)),
    "b": ("i", lambda: generator.randrange(2)),
    "a": ("r", lambda: generator.uniform(-math.pi, math.pi)),
    # The elements of a matrix are multiplied, so they have a smaller range.
    "P": ("p", lambda: draw_positive(50)),
    "R": ("r", lambda: draw_real(50)),
    "c": ("r", lambda: generator.choice([-1, 1]) * min(draw_probability(), 0.999)),
    "o": ("r", lambda: generator.uniform(-8, 8)),
}


@dataclass
class Case:
    name: str
    expression: str
    kinds: str
    function: object
    # From the other operands and a standard normal variate: a first operand at which terms are likely to cancel.
    get_typical: object = None
    # The share of the points that an expensive oracle gets.
    weight: float = 1.0


CASES = []


def format_call(name, count, separator=","):
    rest = ", ".join(f"{{{i}}}" for i in range(1, count))
    return f"{name}({{0}}{separator if rest else ''} {rest})"


def add_function(name, kinds, function, get_typical=None, weight=0.5):
    CASES.append(Case(name, format_call(name, len(kinds)), kinds, function, get_typical, weight))


def add_family(name, kinds, log_density, tails=None, get_typical=None, weight=1.0):
    suffix = "_lpmf" if OPERAND_KINDS[kinds[0]][0] == "i" else "_lpdf"
    CASES.append(Case(name, format_call(name + suffix, len(kinds), " |"), kinds, log_density, get_typical))
    if tails is not None:
        add_tails(name, kinds, tails, get_typical, weight)


def add_tails(name, kinds, tails, get_typical=None, weight=1.0):
    cached = functools.cache(tails)
    for side, suffix in enumerate(("_lcdf", "_lccdf")):
        expression = format_call(name + suffix, len(kinds), " |")
        CASES.append(Case(name, expression, kinds, lambda *x, side=side: cached(*x)[side], get_typical, weight / 2))


def add_location_scale(name, log_density, tails, shape_kinds="", weight=1.0):
    add_family(
        name,
        "rrp" + shape_kinds,
        lambda x, mu, sigma, *shape: log_density((x - mu) / sigma, *shape) - log(sigma),
        lambda x, mu, sigma, *shape: tails((x - mu) / sigma, *shape),
        lambda z, mu, sigma, *_: mu + sigma * z,
        weight,
    )


def normal_tails(z):
    return log_ncdf(z), log_ncdf(-z)


def logistic_tails(z):
    return -log1p_exp(-z), -log1p_exp(z)


def laplace_tails(z, tau):
    return from_lower(log(tau) + 2 * (1 - tau) * z) if z < 0 else from_upper(log1p(-tau) - 2 * tau * z)


def student_t_log_density(z, nu):
    return -lbeta(nu / 2, mp.mpf(0.5)) - log(nu) / 2 - (nu + 1) / 2 * log1p(z * z / nu)


def add_unbounded_families():
    add_location_scale("normal", log_phi, normal_tails)
    add_family("std_normal", "r", log_phi, normal_tails)
    add_location_scale(
        "cauchy", lambda z: -log(pi * (1 + z * z)), lambda z: [log(mp.atan2(1, s) / pi) for s in (-z, z)]
    )
    add_location_scale("logistic", lambda z: sum(logistic_tails(z)), logistic_tails)
    add_location_scale("gumbel", lambda z: -max(z, -1e4) - bounded_exp(-z), lambda z: from_hazard(-z)[::-1])
    add_location_scale("double_exponential", lambda z: -abs(z) - log(2), lambda z: laplace_tails(z, mp.mpf(0.5)))
    add_location_scale(
        "skew_double_exponential", lambda z, t: log(2 * t * (1 - t)) - 2 * z * (t - (z < 0)), laplace_tails, "u"
    )
    add_location_scale(
        "skew_normal",
        lambda z, a: log(2) + log_phi(z) + log_ncdf(a * z),
        lambda z, a: (exact.skew_normal_log_cdf(z, a), exact.skew_normal_log_cdf(-z, -a)),
        "r",
        0.15,
    )
    add_family(
        "student_t",
        "rprp",
        lambda x, nu, mu, sigma: student_t_log_density((x - mu) / sigma, nu) - log(sigma),
        lambda x, nu, mu, sigma: exact.student_t_tails((x - mu) / sigma, nu),
        lambda z, _, mu, sigma: mu + sigma * z,
    )
    add_family(
        "exp_mod_normal",
        "rrpp",
        lambda x, mu, sigma, rate: log(rate) + exact.modified_normal_kernel((x - mu) / sigma, rate * sigma),
        lambda x, mu, sigma, rate: exact.modified_normal_tails((x - mu) / sigma, rate * sigma),
        lambda z, mu, sigma, rate: mu + (sigma + 1 / rate) * z,
    )
    add_family(
        "von_mises",
        "aap",
        lambda x, mu, kappa: kappa * mp.cos(x - mu) - log(2 * pi) - exact.log_bessel_i(0, kappa),
        exact.von_mises_tails,
        lambda z, mu, kappa: max(-3, min(3, mu + z / sqrt(kappa))),
        0.15,
    )


def add_gamma_family(name, kinds, transform, power):
    def log_density(x, *arguments):
        shape, rate = transform(*arguments)
        return shape * log(rate * x**power) - rate * x**power - loggamma(shape) - log(x)

    def tails(x, *arguments):
        shape, rate = transform(*arguments)
        return exact.gamma_tails(shape, rate * x**power)[::power]

    def get_typical(z, *arguments):
        shape, rate = transform(*arguments)
        return (shape / rate * exp(z / sqrt(1 + shape))) ** power

    add_family(name, kinds, log_density, tails, get_typical)


def add_power_family(name, get_log_power, log_density, tails, kinds="ppp"):
    """For a family that is standard in the logarithm of a power of its variate."""

    def standardise(x, *arguments):
        shape, scale = get_log_power(*arguments)
        return shape * log(x / scale)

    add_family(
        name,
        kinds,
        lambda x, *a: log_density(standardise(x, *a)) + log(get_log_power(*a)[0] / x),
        lambda x, *a: tails(standardise(x, *a)),
        lambda z, *a: get_log_power(*a)[1] * bounded_exp(z / get_log_power(*a)[0]),
    )


def add_beta_family(name, kinds, get_shapes):
    def log_density(x, *arguments):
        a, b = get_shapes(*arguments)
        return (a - 1) * log(x) + (b - 1) * log1p(-x) - lbeta(a, b)

    add_family(
        name,
        kinds,
        log_density,
        lambda x, *arguments: exact.beta_tails(*get_shapes(*arguments), x / (1 - x)),
        lambda z, *arguments: get_typical_proportion(z, *get_shapes(*arguments)),
    )


def get_typical_proportion(z, a, b):
    return 1 / (1 + b / a * exp(z / sqrt(1 + min(a, b))))


def get_proportion_shapes(mu, kappa):
    if mu * kappa < 1 / OVERFLOW:
        raise ValueError("a shape is outside the range of the sweep")
    return mu * kappa, (1 - mu) * kappa


def add_positive_families():
    half = mp.mpf(0.5)
    add_gamma_family("gamma", "ppp", lambda a, b: (a, b), 1)
    add_gamma_family("chi_square", "pp", lambda nu: (nu / 2, half), 1)
    add_gamma_family("inv_gamma", "ppp", lambda a, b: (a, b), -1)
    add_gamma_family("inv_chi_square", "pp", lambda nu: (nu / 2, half), -1)
    add_gamma_family("scaled_inv_chi_square", "ppp", lambda nu, s: (nu / 2, nu * s * s / 2), -1)
    add_family(
        "exponential", "pp", lambda x, b: log(b) - b * x, lambda x, b: from_upper(-b * x), lambda z, b: exp(z) / b
    )
    add_family(
        "lognormal",
        "prp",
        lambda x, mu, sigma: log_phi((log(x) - mu) / sigma) - log(sigma * x),
        lambda x, mu, sigma: normal_tails((log(x) - mu) / sigma),
        lambda z, mu, sigma: bounded_exp(mu + sigma * z),
    )

    def extreme_value(t):
        return min(t, 1e4) - bounded_exp(t)

    add_power_family("weibull", lambda a, s: (a, s), extreme_value, from_hazard)
    add_power_family("frechet", lambda a, s: (a, s), lambda t: extreme_value(-t), lambda t: from_hazard(-t)[::-1])
    add_power_family("rayleigh", lambda s: (2, s * sqrt(2)), extreme_value, from_hazard, "pp")
    add_power_family("loglogistic", lambda s, a: (a, s), lambda t: sum(logistic_tails(t)), logistic_tails)
    add_family(
        "pareto",
        "ppp",
        lambda x, m, a: log(a / x) - a * log1p(require_positive(x - m) / m),
        lambda x, m, a: from_upper(-a * log1p(require_positive(x - m) / m)),
        lambda z, m, a: m * bounded_exp(abs(z) / a),
    )
    add_family(
        "pareto_type_2",
        "prpp",
        lambda x, mu, s, a: log(a / s) - (a + 1) * log1p(require_positive(x - mu) / s),
        lambda x, mu, s, a: from_upper(-a * log1p(require_positive(x - mu) / s)),
        lambda z, mu, s, a: mu + s * abs(z) / a,
    )
    add_family(
        "wiener",
        "pppur",
        lambda y, a, t, b, v: exact.wiener_log_density(t + require_positive(y - t), a, t, b, v),
        get_typical=lambda z, a, t, _, v: t + exp(z) / (abs(v) / a + 1 / (a * a)),
    )
    add_beta_family("beta", "upp", lambda a, b: (a, b))
    add_beta_family("beta_proportion", "uup", get_proportion_shapes)
    add_family(
        "uniform",
        "rrr",
        lambda x, a, b: -log(require_positive(x - a) + require_positive(b - x)),
        lambda x, a, b: [log(require_positive(d) / require_positive(b - a)) for d in (x - a, b - x)],
        lambda z, a, b: a + (b - a) * mp.ncdf(z),
    )


def require_positive(x):
    if not x > 0:
        raise ValueError("the point is outside the support")
    return x


def add_negative_binomial(name, kinds, transform, has_tails=True):
    """`transform` gives the size and the log odds, which is log(mean / size)."""

    def get_typical(z, *arguments):
        size, log_odds = transform(*arguments)
        mean = size * bounded_exp(log_odds)
        return mean + z * sqrt(mean + mean * mean / size)

    def tails(n, *arguments):
        size, log_odds = transform(*arguments)
        return exact.beta_tails(size, n + 1, exp(-log_odds))

    add_family(
        name,
        kinds,
        lambda n, *arguments: exact.negative_binomial_log_mass(n, *transform(*arguments)),
        tails if has_tails else None,
        get_typical,
    )


def binomial_log_mass(n, trial_count, log_odds):
    require_positive(trial_count - n + 1)
    return lchoose(trial_count, n) - n * log1p_exp(-log_odds) - (trial_count - n) * log1p_exp(log_odds)


def get_typical_count(z, trial_count, p):
    return trial_count * p + z * sqrt(trial_count * p * (1 - p))


def add_count_families():
    def logit(p):
        return log(p / (1 - p))

    add_family(
        "bernoulli",
        "bu",
        lambda n, p: log(p if n else 1 - p),
        lambda n, p: from_upper(log(p * require_positive(1 - n))),
    )
    add_family("bernoulli_logit", "br", lambda n, x: logistic_tails(x)[int(1 - n)])
    add_family(
        "binomial",
        "nnu",
        lambda n, m, p: binomial_log_mass(n, m, logit(p)),
        lambda n, m, p: exact.beta_tails(n + 1, require_positive(m - n), p / (1 - p))[::-1],
        get_typical_count,
    )
    add_family(
        "binomial_logit",
        "nnr",
        binomial_log_mass,
        None,
        lambda z, m, x: get_typical_count(z, m, 1 / (1 + bounded_exp(-x))),
    )
    add_family(
        "beta_binomial",
        "nnpp",
        lambda n, m, a, b: exact.beta_binomial_log_mass(n, n - 1 + require_positive(m - n + 1), a, b),
        get_typical=lambda z, m, a, b: get_typical_count(z, m, a / (a + b)),
    )
    add_tails(
        "beta_binomial",
        "kkpp",
        lambda n, m, a, b: [
            exact.sum_masses(lambda k: exact.beta_binomial_log_mass(k, m, a, b), *ends)
            for ends in ((0, n), (n + 1, n + require_positive(m - n)))
        ],
        weight=0.5,
    )
    add_family(
        "hypergeometric",
        "nnnn",
        lambda n, m, a, b: (
            require_positive(min(m - n, a - n, b - m + n) + 1) and lchoose(a, n) + lchoose(b, m - n) - lchoose(a + b, m)
        ),
        get_typical=lambda z, m, a, b: get_typical_count(z / 4, m, a / (a + b + 1)),
    )
    add_family(
        "discrete_range",
        "nnn",
        lambda n, a, b: -log(require_positive(n - a + 1) + require_positive(b - n + 1) - 1),
        lambda n, a, b: [log(require_positive(d) / require_positive(b - a + 1)) for d in (n - a + 1, b - n)],
        lambda z, a, b: a + (b - a) * mp.ncdf(z),
    )
    add_family(
        "poisson",
        "np",
        lambda n, rate: n * log(rate) - rate - loggamma(n + 1),
        lambda n, rate: exact.gamma_tails(n + 1, rate)[::-1],
        lambda z, rate: rate + z * sqrt(rate),
    )
    add_family(
        "poisson_log",
        "nr",
        lambda n, x: n * min(x, 1e4) - bounded_exp(x) - loggamma(n + 1),
        get_typical=lambda z, x: bounded_exp(x) + z * bounded_exp(x / 2),
    )
    add_negative_binomial("neg_binomial", "npp", lambda a, b: (a, -log(b)))
    add_negative_binomial("neg_binomial_2", "npp", lambda mu, phi: (phi, log(mu / phi)))
    add_negative_binomial("neg_binomial_2_log", "nrp", lambda x, phi: (phi, x - log(phi)), False)
    add_family(
        "beta_neg_binomial", "nppp", exact.beta_neg_binomial_log_mass, None, lambda z, r, a, b: r * b / a * exp(z / 9)
    )
    add_tails(
        "beta_neg_binomial",
        "kppp",
        lambda n, *shapes: from_lower(exact.sum_masses(lambda k: exact.beta_neg_binomial_log_mass(k, *shapes), 0, n)),
        weight=0.5,
    )
    add_family(
        "yule_simon",
        "np",
        lambda n, a: log(a) + lbeta(require_positive(n), a + 1),
        lambda n, a: from_upper(log(require_positive(n)) + lbeta(n, a + 1)),
    )


def add_expression(name, operands, kinds, function, get_typical=None):
    suffix = "_lpmf" if OPERAND_KINDS[kinds[0]][0] == "i" else "_lpdf"
    CASES.append(Case(name, f"{name}{suffix}({operands})", kinds, function, get_typical))


def multinomial_log_coefficient(*counts):
    return loggamma(sum(counts) + 1) - sum(loggamma(count + 1) for count in counts)


def log_softmax(*logits):
    shifted = [logit - max(logits) for logit in logits]
    return [logit - exact.log_sum_exp(*shifted) for logit in shifted]


def add_category_families():
    add_expression("categorical", "{0} + 1 | [{1}, 1 - {1}]'", "bu", lambda k, p: log(1 - p if k else p))
    add_expression("categorical_logit", "{0} + 1 | [{1}, {2}, {3}]'", "brrr", lambda k, *x: log_softmax(*x)[int(k)])
    for name, log_cdf in (("ordered_logistic", lambda z: -log1p_exp(-z)), ("ordered_probit", log_ncdf)):

        def log_mass(k, x, a, b, log_cdf=log_cdf):
            require_positive(b - a)
            return exact.log_interval(log_cdf, a - x, b - x) if k else log_cdf(a - x)

        add_expression(name, "{0} + 1 | {1}, [{2}, {3}]'", "brrr", log_mass)
    add_expression(
        "multinomial",
        "{{0}, {1}, {2}} | [{3}, (1 - {3}) * {4}, (1 - {3}) * (1 - {4})]'",
        "nnnuu",
        lambda k, m, n, p, q: (
            multinomial_log_coefficient(k, m, n) + k * log(p) + (m + n) * log1p(-p) + m * log(q) + n * log1p(-q)
            if (1 - p) * q > 1 / OVERFLOW
            else require_positive(0)
        ),
        lambda z, m, n, p, _: (m + n) * p / (1 - p) + z,
    )
    add_expression(
        "multinomial_logit",
        "{{0}, {1}, {2}} | [{3}, {4}, {5}]'",
        "nnnrrr",
        lambda k, m, n, *x: multinomial_log_coefficient(k, m, n) + mp.fdot((k, m, n), log_softmax(*x)),
    )
    add_expression(
        "dirichlet_multinomial",
        "{{0}, {1}, {2}} | [{3}, {4}, {5}]'",
        "nnnppp",
        lambda k, m, n, a, b, c: (
            multinomial_log_coefficient(k, m, n)
            + lbeta(k + a, m + b)
            + lbeta(k + a + m + b, n + c)
            - lbeta(a, b)
            - lbeta(a + b, c)
        ),
        lambda z, m, n, a, b, c: (m + n) * a / (b + c) + z,
    )
    add_expression(
        "dirichlet",
        "[{0}, (1 - {0}) * {1}, (1 - {0}) * (1 - {1})]' | [{2}, {3}, {4}]'",
        "uuppp",
        lambda x, y, a, b, c: (
            (a - 1) * log(x)
            + (b + c - 2) * log1p(-x)
            + (b - 1) * log(y)
            + (c - 1) * log1p(-y)
            - lbeta(a, b)
            - lbeta(a + b, c)
        ),
        lambda z, _, a, b, c: get_typical_proportion(z, a, b + c),
    )


def add_multivariate_families():
    def format_matrix(is_factor, p, q, r):
        """A 2 x 2 matrix from two standard deviations and a correlation, at the given operand indexes."""
        p, q, r = (f"{{{index}}}" for index in (p, q, r))
        if is_factor:
            return f"[[{p}, 0], [{q} * {r}, {r} * sqrt(1 - square({q}))]]"
        return f"[[square({p}), {p} * {q} * {r}], [{p} * {q} * {r}, square({r})]]"

    def factor(p, q, r):
        return p, q * r, r * sqrt(1 - q * q)

    def distance(x, y, p, q, r):
        return ((x / p) ** 2 - 2 * q * x * y / (p * r) + (y / r) ** 2) / (1 - q * q)

    def log_root_determinant(p, q, r):
        return log(p * r) + log1p(-q * q) / 2

    def normal(x, y, *s):
        return -distance(x, y, *s) / 2 - log_root_determinant(*s) - log(2 * pi)

    def lkj(q, eta):
        return (eta - 1) * log1p(-q * q) - lbeta(mp.mpf(0.5), eta)

    def wishart(p, q, r, nu, *s):
        return exact.wishart_log_density(factor(p, q, r), require_positive(nu - 1) + 1, factor(*s))

    def inverse_wishart(p, q, r, nu, *s):
        return wishart(*s, nu, p, q, r) + 3 * (log_root_determinant(*s) - log_root_determinant(p, q, r))

    for suffix in ("", "_cholesky"):
        is_factor = suffix != ""
        scale = format_matrix(is_factor, 2, 3, 4)
        add_expression("multi_normal" + suffix, "[{0}, {1}]' | [0, 0]', " + scale, "RRPcP", normal)
        add_expression(
            "multi_student_t" + suffix,
            "[{0}, {1}]' | {5}, [0, 0]', " + scale,
            "RRPcPp",
            lambda x, y, p, q, r, nu: (
                -(nu / 2 + 1) * log1p(distance(x, y, p, q, r) / nu) - log_root_determinant(p, q, r) - log(2 * pi)
            ),
        )
        add_expression(
            "multi_gp" + suffix,
            "[[{0}, {1}]] | " + scale + ", [{5}]'",
            "RRPcPP",
            lambda x, y, p, q, r, w: normal(x, y, p / sqrt(w), q, r / sqrt(w)),
        )
        correlation = "[[1, 0], [{0}, sqrt(1 - square({0}))]]" if is_factor else "[[1, {0}], [{0}, 1]]"
        CASES.append(Case("lkj_corr" + suffix, f"lkj_corr{suffix}_lpdf({correlation} | {{1}})", "cP", lkj))
        for name, log_density in (("wishart", wishart), ("inv_wishart", inverse_wishart)):

            def with_jacobian(p, q, r, *rest, log_density=log_density, is_factor=is_factor):
                return log_density(p, q, r, *rest) + (log(4 * p * p * factor(p, q, r)[2]) if is_factor else 0)

            operands = f"{format_matrix(is_factor, 0, 1, 2)} | {{3}}, {format_matrix(is_factor, 4, 5, 6)}"
            add_expression(name + suffix, operands, "PcPPPcP", with_jacobian)
    add_expression(
        "multi_normal_prec",
        "[{0}, {1}]' | [0, 0]', " + format_matrix(False, 2, 3, 4),
        "RRPcP",
        lambda x, y, p, q, r: normal(x, y, 1 / (p * sqrt(1 - q * q)), -q, 1 / (r * sqrt(1 - q * q))),
    )
    add_expression(
        "lkj_cov",
        format_matrix(False, 0, 1, 2) + " | [{3}, {3}]', [{4}, {4}]', {5}",
        "PcPRPP",
        lambda p, q, r, mu, s, eta: lkj(q, eta) + sum(log_phi((log(sd) - mu) / s) - log(s * sd) for sd in (p, r)),
    )


def normal_quantile_of_log(log_p):
    start = special.ndtri_exp(float(log_p))
    return exact.find_root(lambda z: (log_ncdf(z) - log_p, exp(log_phi(z) - log_ncdf(z))), start)


def beta_quantile(a, b, p):
    start = special.betaincinv(float(a), float(b), float(p))

    def residual(x):
        log_cdf = exact.beta_tails(a, b, require_positive(x) / require_positive(1 - x))[0]
        return log_cdf - log(p), bounded_exp((a - 1) * log(x) + (b - 1) * log1p(-x) - lbeta(a, b) - log_cdf)

    root = exact.find_root(residual, start)
    require_positive(1e-25 - abs(residual(root)[0]))  # SciPy's start was too far off.
    return root


def owens_t(h, a):
    return (bounded_exp(log_ncdf(-abs(h))) - bounded_exp(exact.skew_normal_log_cdf(-abs(h), a))) / 2


def add_special_functions():
    for name in ("sin", "cos", "tan", "atan", "asinh", "lambert_w0", "log1p", "sqrt", "cbrt", "log", "digamma"):
        function = getattr(mp, {"lambert_w0": "lambertw"}.get(name, name))
        add_function(name, "r" if name in ("sin", "cos", "tan", "atan", "asinh") else "p", function)
    for name in ("exp", "expm1", "sinh", "cosh", "tanh", "erf", "erfc"):
        add_function(name, "r", lambda x, name=name: getattr(mp, name)(max(-1000, min(1000, x))))
    for name in ("asin", "acos", "atanh"):
        add_function(name, "c", getattr(mp, name))
    add_function("acosh", "p", mp.acosh)
    add_function("log2", "p", lambda x: log(x, 2))
    add_function("log10", "p", mp.log10)
    add_function("hypot", "rr", mp.hypot)
    add_function("atan2", "rr", mp.atan2)
    add_function("pow", "pr", lambda a, b: bounded_exp(b * log(a)))
    add_function("log1m", "r", lambda x: log(require_positive(1 - x)))
    add_function("logit", "u", lambda p: log(p / (1 - p)))
    add_function("inv_logit", "r", lambda x: 1 / (1 + bounded_exp(-x)))
    add_function("inv_cloglog", "r", lambda x: 1 - bounded_exp(-bounded_exp(x)))
    add_function("log1p_exp", "r", log1p_exp)
    add_function("log1m_exp", "r", lambda x: exact.log1m_exp(-require_positive(-x)))
    add_function("log_inv_logit", "r", lambda x: -log1p_exp(-x))
    add_function("log1m_inv_logit", "r", lambda x: -log1p_exp(x))
    add_function(
        "log_inv_logit_diff",
        "rr",
        lambda a, b: exact.log_interval(lambda z: -log1p_exp(-z), a - require_positive(a - b), a),
    )
    add_function("log_sum_exp", "rr", exact.log_sum_exp)
    add_function("log_diff_exp", "rr", lambda a, b: a + exact.log1m_exp(-require_positive(a - b)))
    add_function("log_mix", "urr", lambda w, a, b: exact.log_sum_exp(log(w) + a, log1p(-w) + b))
    add_function("lmultiply", "rp", lambda a, b: a * log(b))
    add_function("binary_log_loss", "bu", lambda y, p: -log(p if y else 1 - p))
    add_function("Phi", "r", lambda z: bounded_exp(log_ncdf(z)))
    add_function("Phi_approx", "r", lambda z: 1 / (1 + bounded_exp(-0.07056 * z**3 - 1.5976 * z)))
    add_function("inv_Phi", "u", lambda p: normal_quantile_of_log(log(p)))
    add_function("inv_erfc", "u", lambda p: -normal_quantile_of_log(log(p / 2)) / sqrt(2))
    add_function("std_normal_log_qf", "r", lambda x: normal_quantile_of_log(-require_positive(-x)))
    add_function("owens_t", "rr", owens_t, weight=0.1)
    add_function("lgamma", "p", loggamma)
    add_function("tgamma", "p", lambda x: bounded_exp(loggamma(x)))
    add_function("trigamma", "p", lambda x: mp.psi(1, x), weight=0.2)
    add_function(
        "lmgamma",
        "kp",
        lambda k, x: k * (k - 1) / 4 * log(pi) + sum(loggamma(require_positive(x - j / 2)) for j in range(int(k))),
    )
    add_function("lbeta", "pp", lbeta, weight=1)
    add_function("beta", "pp", lambda a, b: bounded_exp(lbeta(a, b)))
    add_function(
        "lchoose", "pp", lambda n, k: lchoose(k - 1 + require_positive(n - k + 1), k), lambda z, k: k * (1 + exp(z)), 1
    )
    add_function("log_rising_factorial", "pp", lambda x, n: loggamma(x + n) - loggamma(x), weight=1)
    add_function(
        "log_falling_factorial", "pp", lambda x, n: loggamma(x + 1) - loggamma(require_positive(x - n + 1)), weight=1
    )
    add_function("rising_factorial", "rk", lambda x, n: mp.fprod(x + k for k in range(int(n))))
    add_function("falling_factorial", "rk", lambda x, n: mp.fprod(x - k for k in range(int(n))))
    for side, name in enumerate(("gamma_p", "gamma_q")):
        add_function(
            name, "pp", lambda a, x, side=side: bounded_exp(exact.gamma_tails(a, x)[side]), lambda z, x: x + z * sqrt(x)
        )
    add_function(
        "inc_beta",
        "ppu",
        lambda a, b, x: bounded_exp(exact.beta_tails(a, b, x / (1 - x))[0]),
        lambda z, b, x: b * x / (1 - x) + z,
    )
    add_function("inv_inc_beta", "PPu", beta_quantile, weight=0.1)
    add_function("log_modified_bessel_first_kind", "pp", exact.log_bessel_i)
    add_function("modified_bessel_first_kind", "kp", lambda n, x: bounded_exp(exact.log_bessel_i(n, x)))
    for name, function in (
        ("bessel_first_kind", mp.besselj),
        ("bessel_second_kind", mp.bessely),
        ("modified_bessel_second_kind", mp.besselk),
    ):
        add_function(name, "kp", functools.partial(evaluate_at_low_precision, function), weight=0.1)
    add_function("lambert_wm1", "r", lambda x: mp.lambertw(-require_positive(-x), -1))
    add_function("hypergeometric_1F0", "rc", lambda a, z: bounded_exp(-a * log1p(-z)))
    add_function("hypergeometric_2F1", "oooc", functools.partial(evaluate_at_low_precision, mp.hyp2f1), weight=0.3)


def evaluate_at_low_precision(function, *operands):
    with mp.workdps(exact.QUADRATURE_DIGITS):
        return function(*operands)


def evaluate_real(case, operands):
    value = case.function(*operands)
    if isinstance(value, mp.mpc) or not mp.isfinite(value):
        raise ValueError("the point is outside the domain")
    return value


def format_point(case, operands):
    """The line of a point. Raises ValueError if it, or a perturbation of it, is outside the domain."""
    magnitudes = [abs(math.log10(abs(x))) for x in operands if x != 0]
    mp.mp.dps = 150 if sum(magnitudes) < 45 else 700 if sum(magnitudes) < 320 else 1400
    point = [mp.mpf(x) for x in operands]
    value = evaluate_real(case, point)
    below = above = elasticity_error = mp.mpf(0)
    elasticities = []
    for i, kind in enumerate(case.kinds):
        if OPERAND_KINDS[kind][0] == "i":
            elasticities.append(mp.mpf(0))
            continue
        step = mp.mpf(PERTURBATION)
        changes = [
            evaluate_real(case, [*point[:i], point[i] * (1 + s), *point[i + 1 :]]) - value for s in (step, -step)
        ]
        linear, quadratic = (changes[0] - changes[1]) / 2, (changes[0] + changes[1]) / 2
        if abs(linear) < 2 * abs(quadratic):  # The parabola through the three values has its vertex between them.
            changes.append(-linear * linear / (4 * quadratic))
        below -= min(0, *changes)
        above += max(0, *changes)
        elasticities.append(linear / step)
        elasticity_error += abs(linear) + 2 * abs(quadratic) / step
    if -2 * above < value < -OVERFLOW:
        raise ValueError("the perturbation decides whether the value overflows")
    # Such a function, or one whose variate equals its location, may vary on a scale below the perturbation.
    reals = [x for x in operands if isinstance(x, float)]
    is_ill_conditioned = below + above > 1e-4 * abs(value) or len(set(reals)) < len(reals)
    derivatives = [e / x for e, x in zip(elasticities, point, strict=True) if x != 0]
    if max(map(abs, [value, elasticity_error, *elasticities, *derivatives])) > OVERFLOW:
        elasticities = []
    if is_ill_conditioned:
        elasticity_error = OVERFLOW
    bounds = " ".join(f"{float(min(x, 1e308)):.2g}" for x in (below, above, elasticity_error))
    printed_elasticities = " ".join(f"{float(e):.11g}" for e in elasticities)
    return f"{' '.join(map(repr, operands))};{float(value)!r} {bounds};{printed_elasticities}"


def draw_first_operand(case, arguments):
    operand_type, draw = OPERAND_KINDS[case.kinds[0]]
    if case.get_typical is None or generator.random() < 0.4:
        return draw()
    typical = case.get_typical(mp.mpf(generator.gauss(0, 3)), *map(mp.mpf, arguments))
    if operand_type == "i":
        return int(typical) if 0 <= typical <= MAX_INT else draw()
    is_in_range = 1 / OVERFLOW < (abs(typical) if case.kinds[0] in "ra" else typical) < OVERFLOW
    return float(typical) if is_in_range and (case.kinds[0] != "u" or typical < 1 - 1e-11) else draw()


def format_case(case, point_count, seed):
    generator.seed(f"{seed} {case.name} {case.kinds}")
    lines = [f"#{case.name};{case.expression};{''.join(OPERAND_KINDS[kind][0] for kind in case.kinds)}"]
    while len(lines) <= max(point_count * case.weight, 1):
        arguments = [OPERAND_KINDS[kind][1]() for kind in case.kinds[1:]]
        for _ in range(GROUP_SIZE):
            try:
                lines.append(format_point(case, [draw_first_operand(case, arguments), *arguments]))
            except ValueError:
                continue
    return lines


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("output", type=Path, nargs="?", default=Path(__file__).with_name("sweep.txt"))
    parser.add_argument("--points", type=int, default=12, help="for each density; tails and functions get fewer")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", help="the names of the families and functions to include")
    arguments = parser.parse_args()
    add_unbounded_families()
    add_positive_families()
    add_count_families()
    add_category_families()
    add_multivariate_families()
    add_special_functions()
    with arguments.output.open("w") as output:
        for case in CASES:
            if arguments.only is None or case.name in arguments.only:
                print(*format_case(case, arguments.points, arguments.seed), sep="\n", file=output, flush=True)


if __name__ == "__main__":
    main()
