"""Writes references.txt: values of every function and distribution from mpmath and SciPy.

Each line is `kind name | operand | operand ... = value`. A vector is in brackets, with `;` between a matrix's rows.
"""

from itertools import product
from pathlib import Path

import mpmath as mp
import numpy as np
from mpmath import beta, binomial, erfc, exp, gamma, log, ncdf, npdf, pi, sqrt
from scipy import special, stats

mp.mp.dps = 420
LINES = []


def format_operand(operand):
    array = np.asarray(operand, dtype=float)
    if array.ndim == 0:
        return repr(float(array))
    return "[ " + " ; ".join(" ".join(repr(float(x)) for x in row) for row in np.atleast_2d(array)) + " ]"


def add_line(kind, name, operands, value):
    LINES.append(f"{kind} {name} | {' | '.join(map(format_operand, operands))} = {float(mp.re(value))!r}")


def to_mpf(values):
    return [mp.mpf(float(v)) for v in values]


def add_function(name, definition, *points):
    for point in points:
        operands = point if isinstance(point, tuple) else (point,)
        add_line("function", name, operands, definition(*to_mpf(operands)))


def add_family(name, pdf, cdf, arguments, points):
    for args, x in product(arguments, points):
        add_line("lpdf", name, (x, *args), log(pdf(*to_mpf((x, *args)))))
        if cdf is not None:
            p = cdf(*to_mpf((x, *args)))
            for kind, tail in (("lcdf", p), ("lccdf", 1 - p)):
                if tail > mp.mpf(10) ** -390:
                    add_line(kind, name, (x, *args), log(tail))


def add_discrete_family(name, pmf, arguments, points, tails=True, first=0):
    def cdf(n, *args):
        return mp.fsum(pmf(mp.mpf(k), *args) for k in range(first, int(n) + 1))

    add_family(name, pmf, cdf if tails else None, arguments, points)


def integrate(f, start, end):
    """Of a function that may be steep at `end`."""
    with mp.workdps(25):
        top = f(end)
        cuts = [end - (end - start) * mp.mpf(4) ** -k for k in range(8)]
        return top * mp.quad(lambda t: f(t) / top, [*cuts, end])


def expit(x):
    return 1 / (1 + exp(-x))


def gamma_p(a, x):
    return x**a * exp(-x) / gamma(a + 1) * mp.hyp1f1(1, a + 1, x, maxterms=10**6)


def beta_i(a, b, x):
    return mp.betainc(a, b, 0, x, regularized=True)


def find_root(f, start):
    with mp.workdps(40):
        return mp.findroot(f, mp.mpf(start))


def add_function_references():
    for name in ("sin", "cos", "tan", "atan", "sinh", "cosh", "tanh", "asinh", "exp", "expm1", "erf"):
        add_function(name, getattr(mp, name), -7.3, -0.45, 1e-9, 0.6, 21.5)
    for name in ("asin", "acos", "atanh", "log1p"):
        add_function(name, getattr(mp, name), -0.99, 1e-12, 0.6)
    for name in ("sqrt", "cbrt", "log", "log10", "digamma"):
        add_function(name, getattr(mp, name), 1e-9, 0.3, 4.5, 1e12)
    steps = (-2.5, -0.3, 0.49999999999999994, 1.5, 7.2)
    add_function("floor", mp.floor, *steps)
    add_function("ceil", mp.ceil, *steps)
    add_function("round", lambda x: mp.sign(x) * mp.floor(abs(x) + 0.5), *steps)
    add_function("trunc", int, *steps)
    add_function("step", lambda x: int(x >= 0), -1, 0, 2)
    add_function("abs", abs, -2, 3)
    add_function("acosh", mp.acosh, 1.01, 1e200)
    pairs = ((-1.5, 0.7), (7.25, 2), (0.1, -3))
    add_function("fmod", lambda a, b: a - b * int(a / b), *pairs)
    add_function("fdim", lambda a, b: max(a - b, 0), *pairs)
    add_function("fmin", min, *pairs)
    add_function("fmax", max, *pairs)
    add_function("atan2", mp.atan2, *pairs)
    add_function("hypot", mp.hypot, *pairs, (1e200, 1e200))
    add_function("fma", lambda a, b, c: a * b + c, (2, 3.5, -1))
    add_function("ldexp", lambda x, n: x * 2**n, (1.5, 10), (3, -2))
    add_function("square", lambda x: x * x, -3)
    add_function("pow", mp.power, (2.5, -1.3), (0.1, 7.5))
    add_function("inv", lambda x: 1 / x, -4)
    add_function("inv_sqrt", lambda x: 1 / sqrt(x), 3)
    add_function("inv_square", lambda x: x**-2, -3)
    add_function("exp2", lambda x: 2**x, -3.5, 10)
    add_function("log2", lambda x: log(x, 2), 0.3, 2**29)
    add_function("log1m", lambda x: log(1 - x), -3, 1e-20, 0.99)
    add_function("logit", lambda p: log(p / (1 - p)), 1e-200, 0.2, 0.5000001, 0.99)
    wide = (-700, -30, 0.3, 30, 700)
    add_function("inv_logit", expit, *wide)
    add_function("log1p_exp", lambda x: log(1 + exp(x)), *wide)
    add_function("log_inv_logit", lambda x: log(expit(x)), *wide)
    add_function("log1m_inv_logit", lambda x: log(expit(-x)), *wide)
    add_function("inv_cloglog", lambda x: 1 - exp(-exp(x)), -50, 0.3, 3)
    add_function("log1m_exp", lambda x: log(1 - exp(x)), -1e-300, -1e-17, -1e-8, -0.693, -0.694, -40, -700)
    ordered_pairs = ((2, 1), (800, 799), (-800, -801), (1, -60))
    add_function("log_inv_logit_diff", lambda a, b: log(expit(a) - expit(b)), *ordered_pairs)
    add_function("log_sum_exp", lambda a, b: log(exp(a) + exp(b)), *ordered_pairs)
    add_function("log_diff_exp", lambda a, b: log(exp(a) - exp(b)), *ordered_pairs)
    add_function("log_mix", lambda w, a, b: log(w * exp(a) + (1 - w) * exp(b)), (0.3, -1, -2), (1e-9, -900, -1000))
    add_function("lmultiply", lambda a, b: a * log(b), (2.5, 3))
    add_function("binary_log_loss", lambda y, p: -log(p if y else 1 - p), (0, 0.3), (1, 0.3))
    add_function("erfc", erfc, -4, -0.2, 1e-5, 0.5, 2, 4, 9, 26)
    add_function("Phi", ncdf, -37, -5, 0.1, 6)
    add_function("Phi_approx", lambda x: expit(mp.mpf("0.07056") * x**3 + mp.mpf("1.5976") * x), -3, 1)
    add_function("inv_erfc", lambda p: special.erfcinv(float(p)), 1e-200, 0.3, 1.9)
    for name in ("inv_Phi", "std_normal_qf"):
        add_function(name, lambda p: special.ndtri(float(p)), 1e-300, 0.01, 0.6, 0.99)
    add_function(
        "std_normal_log_qf",
        lambda x: find_root(lambda z: log(ncdf(z) / exp(x)), special.ndtri_exp(float(x))),
        -1e5,
        -701,
        -3,
        -1e-9,
    )
    add_function("owens_t", lambda h, a: special.owens_t(float(h), float(a)), (0.3, 2), (-4, 0.5), (1, -30))
    add_function("tgamma", gamma, -2.5, 1e-8, 5.5, 150)
    add_function("lgamma", lambda x: log(abs(gamma(x))), -2.5, 1e-8, 5.5, 1e9)
    add_function("trigamma", lambda x: mp.psi(1, x), -1.5, 1e-3, 3, 1e5)
    add_function("lmgamma", lambda k, x: special.multigammaln(float(x), int(k)), (1, 4.5), (3, 4.5))
    shapes = ((0.01, 0.5), (3, 1e-9), (3, 3.9), (3, 4.1), (2.5, 600), (1000, 990), (1000, 1100))
    add_function("gamma_p", gamma_p, *shapes)
    add_function("gamma_q", lambda a, x: 1 - gamma_p(a, x), *shapes)
    sizes = ((1e-8, 2.5), (3, 3), (12, 30.5), (0.5, 1e12))
    add_function("beta", beta, *sizes)
    add_function("lbeta", lambda a, b: log(beta(a, b)), *sizes, (1e9, 2e9))
    add_function("inc_beta", beta_i, (0.5, 0.5, 0.3), (2, 7, 1e-30), (200, 3, 0.99), (500, 600, 0.45))
    add_function(
        "inv_inc_beta", lambda *x: special.betaincinv(*map(float, x)), (0.5, 0.5, 0.3), (2, 7, 1e-30), (200, 3, 0.9)
    )
    add_function("lchoose", lambda n, k: log(binomial(n, k)), (5, 2), (7.5, 6.25), (1e12, 3), (2000, 1050))
    add_function("rising_factorial", mp.rf, (2.5, 4), (-2.5, 3))
    add_function("falling_factorial", mp.ff, (7.5, 4), (2.5, 5))
    add_function("log_rising_factorial", lambda x, n: log(mp.rf(x, n)), (0.1, 4), (9.99, 2), (10.01, 2), (1e14, 3.5))
    add_function("log_falling_factorial", lambda x, n: log(mp.ff(x, n)), (7.5, 4), (1e14, 3))
    orders = ((0, 0.5), (1, 12.5), (-3, 2), (20, 0.1))
    add_function("bessel_first_kind", mp.besselj, *orders)
    add_function("bessel_second_kind", mp.bessely, *orders)
    add_function("modified_bessel_first_kind", mp.besseli, *orders, (1, -2))
    add_function("modified_bessel_second_kind", mp.besselk, *orders)
    add_function(
        "log_modified_bessel_first_kind",
        lambda v, x: log(mp.besseli(v, x)),
        (0, 1e-4),
        (0.5, 3),
        (2, 900),
        (300, 2),
        (0, 1e6),
    )
    add_function("lambert_w0", mp.lambertw, -0.3, 1e-9, 2, 1e100)
    add_function("lambert_wm1", lambda x: mp.lambertw(x, -1), -0.3, -1e-9)
    add_function("hypergeometric_1F0", lambda a, z: (1 - z) ** -a, (2.5, 0.3))
    add_function("hypergeometric_2F1", mp.hyp2f1, (1.5, 2, 3.5, 0.9), (1.5, 0.3, 2, -20), (-3, 2, 1.5, 0.4))


def add_location_scale_family(name, pdf, cdf, points, shapes=((),)):
    add_family(
        name,
        lambda x, m, s, *rest: pdf((x - m) / s, *rest) / s,
        lambda x, m, s, *rest: cdf((x - m) / s, *rest),
        [(1, 2, *shape) for shape in shapes],
        [1 + 2 * z for z in points],
    )


def add_unbounded_references():
    z = (-40, -3, 0.25, 40)
    add_location_scale_family("normal", npdf, ncdf, (*z, -8.3, 0, 8.3))
    add_family("std_normal", npdf, ncdf, [()], z)
    add_location_scale_family(
        "cauchy", lambda z: 1 / (pi * (1 + z * z)), lambda z: 0.5 + mp.atan(z) / pi, (-1e15, 0, 2, 1e15)
    )
    add_location_scale_family("logistic", lambda z: expit(z) * expit(-z), expit, (-800, 0.25, 800))
    add_location_scale_family("gumbel", lambda z: exp(-z - exp(-z)), lambda z: exp(-exp(-z)), (-6, 0.25, 45, 800))
    add_location_scale_family(
        "double_exponential", lambda z: exp(-abs(z)) / 2, lambda z: exp(z) / 2 if z < 0 else 1 - exp(-z) / 2, z
    )
    add_location_scale_family(
        "skew_double_exponential",
        lambda z, t: 2 * t * (1 - t) * exp(-2 * ((1 - t) * max(-z, 0) + t * max(z, 0))),
        lambda z, t: t * exp(2 * (1 - t) * z) if z < 0 else 1 - (1 - t) * exp(-2 * t * z),
        z,
        [(0.3,)],
    )

    def skewed(z, a):
        return 2 * npdf(z) * ncdf(a * z)

    def skewed_cdf(z, a):
        return integrate(lambda t: skewed(t, a), z - 12, z) if z <= 0 else 1 - skewed_cdf(-z, -a)

    add_location_scale_family("skew_normal", skewed, skewed_cdf, (-7, -0.125, 0.5, 7), [(3,), (-0.5,)])

    def modified(x, m, s, r):
        return r / 2 * exp(r / 2 * (2 * m + r * s * s - 2 * x)) * erfc((m + r * s * s - x) / (sqrt(2) * s))

    add_family(
        "exp_mod_normal",
        modified,
        lambda x, m, s, r: ncdf(x, m, s) - modified(x, m, s, r) / r,
        [(1, 2, 0.7)],
        (-40, 2, 900),
    )

    def student(x, n, m, s):
        return (1 + ((x - m) / s) ** 2 / n) ** (-(n + 1) / 2) / (sqrt(n) * beta(0.5, n / 2) * s)

    def student_cdf(x, n, m, s):
        z = (x - m) / s
        return 0.5 + z * mp.hyp2f1(0.5, (n + 1) / 2, 1.5, -z * z / n) / (sqrt(n) * beta(0.5, n / 2))

    add_family("student_t", student, student_cdf, [(0.7, 1, 2), (3.5, 1, 2)], (-1e9, 1, 2, 70))
    add_family("student_t", student, student_cdf, [(1e9, 0, 1)], (-12, 1, 2))

    def circular(x, m, k):
        return exp(k * mp.cos(x - m)) / (2 * pi * mp.besseli(0, k))

    def from_minus_pi(x, m, k):
        with mp.workdps(60):
            return mp.quad(lambda t: circular(t, m, k), mp.linspace(-pi, x, 8), method="gauss-legendre")

    add_family("von_mises", circular, from_minus_pi, [(0.5, 0.3), (0.5, 30), (-8, 2)], (-3, -2, 0.25, 3))


def add_positive_references():
    x = (1e-20, 0.7, 3, 250)

    def gamma_pdf(x, a, b):
        return b**a * x ** (a - 1) * exp(-b * x) / gamma(a)

    for name, arguments, to_gamma in (
        ("gamma", [(0.3, 2), (40.5, 3)], lambda a, b: (a, b)),
        ("chi_square", [(5,)], lambda n: (n / 2, mp.mpf(0.5))),
        ("exponential", [(1.5,)], lambda b: (mp.mpf(1), b)),
    ):
        add_family(
            name,
            lambda x, *a, g=to_gamma: gamma_pdf(x, *g(*a)),
            lambda x, *a, g=to_gamma: gamma_p(g(*a)[0], g(*a)[1] * x),
            arguments,
            x,
        )
    for name, arguments, to_gamma in (
        ("inv_gamma", [(2.5, 3)], lambda a, b: (a, b)),
        ("inv_chi_square", [(5,)], lambda n: (n / 2, mp.mpf(0.5))),
        ("scaled_inv_chi_square", [(5, 1.2)], lambda n, s: (n / 2, n * s * s / 2)),
    ):
        add_family(
            name,
            lambda x, *a, g=to_gamma: gamma_pdf(1 / x, *g(*a)) / x**2,
            lambda x, *a, g=to_gamma: 1 - gamma_p(g(*a)[0], g(*a)[1] / x),
            arguments,
            (0.01, 0.7, 1e20),
        )

    def add_family_from_cdf(name, cdf, arguments, points):
        add_family(name, lambda x, *a: mp.diff(lambda t: cdf(t, *a), x), cdf, arguments, points)

    add_family_from_cdf("lognormal", lambda x, m, s: ncdf(log(x), m, s), [(0.5, 1.5)], (*x, 1e20))
    add_family_from_cdf("weibull", lambda x, a, s: 1 - exp(-((x / s) ** a)), [(0.7, 2), (1.3, 4)], x)
    add_family_from_cdf("frechet", lambda x, a, s: exp(-((x / s) ** -a)), [(2.5, 2)], (0.2, 3, 1e30))
    add_family_from_cdf("rayleigh", lambda x, s: 1 - exp(-x * x / (2 * s * s)), [(9,)], x)
    add_family_from_cdf("loglogistic", lambda x, a, b: 1 / (1 + (x / a) ** -b), [(2, 3)], x)
    add_family_from_cdf("pareto", lambda x, m, a: 1 - (m / x) ** a, [(0.5, 2.5)], (0.51, 3, 1e30))
    add_family_from_cdf("pareto_type_2", lambda x, m, s, a: 1 - (1 + (x - m) / s) ** -a, [(1, 2, 2.5)], (1.01, 3, 1e30))

    def wiener(y, a, t0, b, v):
        t = y - t0
        series = mp.fsum((2 * k + 1 - b) * npdf((2 * k + 1 - b) * a / sqrt(t)) for k in range(-60, 61))
        return a / t**1.5 * exp(v * a * (1 - b) - v * v * t / 2) * series

    add_family("wiener", wiener, None, [(1.5, 0.2, 0.4, 0.8)], (0.21, 0.6, 1.32, 1.33, 30))

    def beta_pdf(x, a, b):
        return x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b)

    unit = (1e-30, 0.3, 0.999)
    add_family("beta", beta_pdf, lambda x, a, b: beta_i(a, b, x), [(0.4, 0.6), (5, 5), (2.5, 80)], unit)
    add_family(
        "beta_proportion",
        lambda x, m, k: beta_pdf(x, m * k, k - m * k),
        lambda x, m, k: beta_i(m * k, k - m * k, x),
        [(0.3, 7)],
        unit,
    )
    add_family("uniform", lambda _, a, b: 1 / (b - a), lambda x, a, b: (x - a) / (b - a), [(-1, 3)], (-0.99, 2))


def add_count_references():
    def binomial_pmf(k, n, p):
        return binomial(n, k) * p**k * (1 - p) ** (n - k)

    def poisson(k, rate):
        return rate**k * exp(-rate) / gamma(k + 1)

    def negative(k, size, mean):
        return binomial(k + size - 1, k) * (mean / (mean + size)) ** k * (size / (mean + size)) ** size

    add_discrete_family("bernoulli", lambda k, p: binomial_pmf(k, 1, p), [(0.3,), (1e-20,)], (0, 1))
    add_discrete_family(
        "bernoulli_logit", lambda k, x: binomial_pmf(k, 1, expit(x)), [(0.3,), (-800,), (40,)], (0, 1), False
    )
    add_discrete_family("binomial", binomial_pmf, [(60, 0.3), (60, 1e-5)], (0, 17, 59, 60))
    add_discrete_family(
        "binomial_logit", lambda k, n, x: binomial_pmf(k, n, expit(x)), [(60, 0.3), (60, 40)], (0, 17, 60), False
    )
    add_discrete_family("binomial", binomial_pmf, [(1e9, 0.3)], (300_010_000,), False)
    add_discrete_family(
        "binomial_logit", lambda k, n, x: binomial_pmf(k, n, expit(x)), [(1e9, 0)], (500_010_000,), False
    )
    add_discrete_family(
        "beta_binomial",
        lambda k, n, a, b: binomial(n, k) * beta(k + a, n - k + b) / beta(a, b),
        [(20, 0.5, 30), (20, 1e9, 2e9)],
        (0, 7, 19),
    )
    add_discrete_family(
        "hypergeometric",
        lambda k, n, a, b: binomial(a, k) * binomial(b, n - k) / binomial(a + b, n),
        [(8, 10, 30)],
        (0, 3, 8),
        False,
    )
    add_discrete_family("discrete_range", lambda _, a, b: 1 / (b - a + 1), [(-2, 5)], (-2, 1, 5), first=-2)
    add_discrete_family("poisson", poisson, [(1e-3,), (4.5,), (700,)], (0, 3, 60))
    add_discrete_family("poisson", poisson, [(1000,)], (1050,))
    add_discrete_family("poisson", poisson, [(1e4,)], (10_000, 10_001), False)
    add_discrete_family("poisson", poisson, [(1.00002e9,), (1e-20,)], (1e9,), False)
    add_discrete_family("poisson_log", lambda k, x: poisson(k, exp(x)), [(1.5,), (-800,)], (0, 3, 1050), False)
    add_discrete_family("poisson_log", lambda k, x: poisson(k, exp(x)), [(20.7,)], (1e9,), False)
    add_discrete_family("neg_binomial", lambda k, a, b: negative(k, a, a / b), [(2.5, 0.4)], (0, 6, 400))
    add_discrete_family("neg_binomial_2", lambda k, m, s: negative(k, s, m), [(6, 0.3), (6, 1e12)], (0, 6, 100))
    add_discrete_family(
        "neg_binomial_2_log", lambda k, x, s: negative(k, s, exp(x)), [(1.5, 2), (1.5, 1e12), (-800, 2)], (0, 6), False
    )
    add_discrete_family(
        "beta_neg_binomial",
        lambda k, r, a, b: mp.rf(r, k) / gamma(k + 1) * beta(a + r, b + k) / beta(a, b),
        [(2.5, 3, 4)],
        (0, 6, 50),
    )
    add_discrete_family("yule_simon", lambda k, a: a * beta(k, a + 1), [(2.5,)], (1, 6, 300), first=1)


def add_category_references():
    p, logits, alpha, cuts, counts = [0.2, 0.5, 0.3], [0.5, -1, 800], [0.5, 2, 3.5], [-1, 0.5, 2], [3, 0, 4]
    for k in (1, 2, 3):
        add_line("lpdf", "categorical", (k, p), log(p[k - 1]))
        add_line("lpdf", "categorical_logit", (k, logits), special.log_softmax(logits)[k - 1])
    for (name, cdf), k, x in product(
        (("ordered_logistic", expit), ("ordered_probit", ncdf)), (1, 2, 4), (-35, 0.3, 35)
    ):
        edges = to_mpf([-np.inf, *cuts, np.inf])
        add_line("lpdf", name, (k, x, cuts), log(cdf(edges[k] - x) - cdf(edges[k - 1] - x)))
    add_line("lpdf", "multinomial", (counts, p), stats.multinomial.logpmf(counts, 7, p))
    add_line("lpdf", "multinomial_logit", (counts, cuts), stats.multinomial.logpmf(counts, 7, special.softmax(cuts)))
    add_line("lpdf", "dirichlet_multinomial", (counts, alpha), stats.dirichlet_multinomial.logpmf(counts, alpha, 7))
    add_line("lpdf", "dirichlet", (p, alpha), stats.dirichlet.logpdf(p, alpha))


def add_matrix_references():
    x, mu, weights = [0.3, -1.2, 40], [1, 0.5, -0.5], [0.5, 3]
    s_factor = np.array([[1.5, 0, 0], [0.5, 1, 0], [-0.25, 0.75, 2]])
    w_factor = np.array([[2, 0, 0], [-1, 0.5, 0], [0.25, 1.5, 3]])
    s, w, rows = s_factor @ s_factor.T, w_factor @ w_factor.T, np.array([x, mu])
    for suffix, given in (("", s), ("_cholesky", s_factor)):
        add_line("lpdf", "multi_normal" + suffix, (x, mu, given), stats.multivariate_normal.logpdf(x, mu, s))
        add_line("lpdf", "multi_student_t" + suffix, (x, 4.5, mu, given), stats.multivariate_t.logpdf(x, mu, s, 4.5))
        process = sum(stats.multivariate_normal.logpdf(row, None, s / k) for row, k in zip(rows, weights, strict=True))
        add_line("lpdf", "multi_gp" + suffix, (rows, given, weights), process)
    add_line("lpdf", "multi_normal_prec", (x, mu, s), stats.multivariate_normal.logpdf(x, mu, np.linalg.inv(s)))
    for name, oracle in (("wishart", stats.wishart), ("inv_wishart", stats.invwishart)):
        add_line("lpdf", name, (w, 5.5, s), oracle.logpdf(w, 5.5, s))
        jacobian = np.log(8 * np.prod(np.diag(w_factor) ** [3, 2, 1]))
        add_line("lpdf", name + "_cholesky", (w_factor, 5.5, s_factor), oracle.logpdf(w, 5.5, s) + jacobian)
    # The correlations of a Wishart(2 eta + K - 1, I) matrix are LKJ(eta), and independent of its chi-square diagonal.
    r = np.array([[1, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1]])
    r_factor, sd = np.linalg.cholesky(r), np.array([0.5, 2, 4])
    for eta in (1, 2.5):
        lkj = stats.wishart.logpdf(r, 2 * eta + 2, np.eye(3)) - 3 * stats.chi2.logpdf(1, 2 * eta + 2)
        add_line("lpdf", "lkj_corr", (r, eta), lkj)
        add_line("lpdf", "lkj_corr_cholesky", (r_factor, eta), lkj + np.log(r_factor[1, 1]))
        scales = stats.lognorm.logpdf(sd, [1, 2, 3], scale=np.exp(mu)).sum()
        add_line("lpdf", "lkj_cov", (r * np.outer(sd, sd), mu, [1, 2, 3], eta), lkj + scales)


if __name__ == "__main__":
    for add_references in (
        add_function_references,
        add_unbounded_references,
        add_positive_references,
        add_count_references,
        add_category_references,
        add_matrix_references,
    ):
        add_references()
    Path(__file__).with_name("references.txt").write_text("\n".join(LINES) + "\n")
