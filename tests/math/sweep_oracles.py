"""The exact functions of the sweep, in mpmath: textbook formulas, at a precision that exceeds their cancellation."""

import functools

import mpmath as mp
from mpmath import exp, expm1, log, log1p, loggamma, pi, sqrt

# exp is saturated beyond this: far outside the range of a double, but still quick to evaluate.
MAX_EXPONENT = 10**4
# The digits of the integrands, which are written so that they do not cancel.
QUADRATURE_DIGITS = 45


def bounded_exp(x):
    return exp(max(min(x, MAX_EXPONENT), -MAX_EXPONENT))


def log1m_exp(x):
    return log(-expm1(x)) if x > -1 else log1p(-bounded_exp(x))


def log1p_exp(x):
    return max(x, 0) + log1p(bounded_exp(-abs(x)))


def log_sum_exp(*terms):
    return max(terms) + log(mp.fsum(bounded_exp(term - max(terms)) for term in terms))


def lbeta(a, b):
    return loggamma(a) + loggamma(b) - loggamma(a + b)


def lchoose(n, k):
    return loggamma(n + 1) - loggamma(k + 1) - loggamma(n - k + 1)


def log_phi(z):
    return -z * z / 2 - log(2 * pi) / 2


def log_ncdf(z):
    if z > 0:
        return log1m_exp(log_ncdf(-z))
    if z > -100:
        return log(mp.ncdf(z))
    return log_phi(z) - log(-z) + log(sum_series(lambda k: -(2 * k + 1) / (z * z)))


def sum_series(get_ratio):
    """1 + r(0) + r(0) r(1) + ..., until a term is below the working precision."""
    total = term = mp.mpf(1)
    for k in range(10**5):
        term *= get_ratio(k)
        total += term
        if abs(term) < mp.eps * abs(total):
            return total
    raise mp.libmp.NoConvergence


def from_lower(log_cdf):
    return log_cdf, log1m_exp(log_cdf)


def from_upper(log_ccdf):
    return log1m_exp(log_ccdf), log_ccdf


def from_hazard(log_hazard):
    """Both tails, where the upper one is exp(-exp(log_hazard))."""
    return (log_hazard, 0) if log_hazard < -MAX_EXPONENT else from_upper(-bounded_exp(log_hazard))


@functools.cache
def get_nodes(steps_per_unit, log_length):
    """Nodes and weights of a double-exponential rule on the positive axis, for a decay on the scale of 1."""
    with mp.workdps(QUADRATURE_DIGITS):
        times = [mp.mpf(k) / steps_per_unit for k in range(-4 * steps_per_unit, log_length * steps_per_unit)]
        return [(exp(t - exp(-t)), exp(t - exp(-t)) * (1 + exp(-t)) / steps_per_unit) for t in times]


def log_integral(get_exponent, scale, steps_per_unit=14, log_length=5):
    with mp.workdps(QUADRATURE_DIGITS):
        return log(
            scale * mp.fsum(w * bounded_exp(get_exponent(scale * u)) for u, w in get_nodes(steps_per_unit, log_length))
        )


def expm1_minus_linear(u):
    return u * u / 2 * (1 + u / 3 * (1 + u / 4 * (1 + u / 5))) if abs(u) < 1e-7 else bounded_exp(u) - 1 - u


def needs_quadrature(smaller_shape, excess):
    """Whether the series would be long, or the tail too small to be taken as a complement."""
    return smaller_shape > 1000 or abs(excess) > 30 + 6 * sqrt(smaller_shape)


def gamma_tails(a, x):
    log_kernel = a * log(x) - x - loggamma(a)
    excess = x - a
    if not needs_quadrature(a, excess):
        return from_lower(log_kernel - log(a) + log(sum_series(lambda k: x / (a + 1 + k))))
    sign = 1 if excess > 0 else -1
    ratio = log_integral(lambda s: -abs(excess) * s - x * expm1_minus_linear(sign * s), 1 / (abs(excess) + sqrt(x)))
    return (from_upper if excess > 0 else from_lower)(log_kernel + ratio)


def beta_tails(a, b, odds):
    x, y = odds / (1 + odds), 1 / (1 + odds)
    excess = b * x - a * y
    if excess > 0 if needs_quadrature(min(a, b), excess) else x > y:
        return beta_tails(b, a, 1 / odds)[::-1]
    log_kernel = -a * log1p(1 / odds) - b * log1p(odds) - lbeta(a, b)
    if not needs_quadrature(min(a, b), excess):
        return from_lower(log_kernel - log(a) + log(sum_series(lambda k: (a + b + k) * x / (a + 1 + k))))

    def get_exponent(s):
        return excess * s - (a + b) * log1p(y * expm1_minus_linear(x * s) + x * expm1_minus_linear(-y * s))

    return from_lower(log_kernel + log_integral(get_exponent, 1 / (abs(excess) + sqrt((a + b) * x * y))))


def student_t_tails(z, nu):
    if z == 0:
        return from_lower(-log(2))
    return (from_lower if z < 0 else from_upper)(beta_tails(nu / 2, mp.mpf(0.5), nu / (z * z))[0] - log(2))


def skew_normal_log_cdf(z, alpha):
    if z > 0:
        return log(exp(max(skew_normal_log_cdf(-z, alpha), -MAX_EXPONENT)) + mp.erf(min(z, 100) / sqrt(2)))
    if alpha < 0:
        return log_ncdf(z) + log(2 - bounded_exp(skew_normal_log_cdf(z, -alpha) - log_ncdf(z)))
    # Owen's integral from alpha to infinity, with t = sinh(asinh(alpha) + s).
    root = sqrt(1 + alpha * alpha)

    def get_exponent(s):
        increase = 2 * root * mp.sinh(s / 2) ** 2 + alpha * mp.sinh(s)
        return -z * z * increase * (2 * root + increase) / 2 - log(root + increase)

    scale = 1 / (1 + z * z * root * alpha - z * root)
    return -z * z * root * root / 2 + log_integral(get_exponent, scale, 40) - log(pi)


def modified_normal_kernel(z, spread):
    return spread * (spread / 2 - z) + log_ncdf(z - spread)


def modified_normal_tails(z, spread):
    kernel = modified_normal_kernel(z, spread)
    return log_ncdf(z) + log1m_exp(kernel - log_ncdf(z)), log_sum_exp(log_ncdf(-z), kernel)


def log_bessel_i(order, x):
    if x < 3000 or x * x < 1000 * order:
        series = sum_series(lambda k: x * x / (4 * (k + 1) * (order + k + 1)))
        return order * log(x / 2) - loggamma(order + 1) + log(series)
    if order * order < 100 * x:  # Hankel's expansion, whose terms first grow and then fall
        with mp.extradps(100):
            series = sum_series(lambda k: ((2 * k + 1) ** 2 - 4 * order * order) / (8 * (k + 1) * x))
        return x - log(2 * pi * x) / 2 + log(series)
    # The power series as an integral over its index, on both sides of its largest term, which is over 10 terms wide.
    peak = x * x / (2 * (sqrt(order * order + x * x) + order))
    width = sqrt(peak * (order + peak) / (order + 2 * peak))

    def log_term(k):
        return (2 * k + order) * log(x / 2) - loggamma(k + 1) - loggamma(order + k + 1)

    return log_sum_exp(*(log_term(peak + width * j * 0.7) for j in range(-15, 16))) + log(width * 0.7)


def log_von_mises_arc(start, end, kappa):
    """The logarithm of the integral of exp(kappa cos(t)) from start to end, over its monotone pieces."""
    cuts = [start, *(k * pi for k in range(int(mp.floor(start / pi)) + 1, int(mp.ceil(end / pi)))), end]

    def integrate_piece(top, other):
        length, sign, sine, cosine = abs(other - top), mp.sign(other - top), mp.sin(top), mp.cos(top)

        def get_exponent(v):
            s = -sign * length * expm1(-v / length)
            return -kappa * (2 * cosine * mp.sin(s / 2) ** 2 + sine * mp.sin(s)) - v / length

        return kappa * cosine + log_integral(get_exponent, 1 / (1 / length + kappa * abs(sine) + sqrt(kappa)), 14, 9)

    pieces = [sorted(ends, key=mp.cos, reverse=True) for ends in zip(cuts, cuts[1:], strict=False)]
    return log_sum_exp(*(integrate_piece(*ends) for ends in pieces))


def von_mises_tails(x, mu, kappa):
    lower, upper = log_von_mises_arc(-pi - mu, x - mu, kappa), log_von_mises_arc(x - mu, pi - mu, kappa)
    return -log1p_exp(upper - lower), -log1p_exp(lower - upper)


def wiener_log_density(y, separation, delay, bias, drift):
    time, w = y - delay, 1 - bias
    u = time / separation**2
    if u < 1:
        series = mp.fsum((w + 2 * k) * bounded_exp(-2 * k * (w + k) / u) for k in range(-30, 30))
        standard = log(series) - w * w / (2 * u) - 1.5 * log(u) - log(2 * pi) / 2
    else:
        series = mp.fsum(k * bounded_exp(-(k * k - 1) * pi * pi * u / 2) * mp.sinpi(k * w) for k in range(1, 8))
        standard = log(pi * series) - pi * pi * u / 2
    return standard + drift * (separation * w - drift * time / 2) - 2 * log(separation)


def negative_binomial_log_mass(n, size, log_odds):
    return lchoose(n + size - 1, n) - n * log1p_exp(-log_odds) - size * log1p_exp(log_odds)


def beta_binomial_log_mass(n, trial_count, a, b):
    return lchoose(trial_count, n) + lbeta(n + a, trial_count - n + b) - lbeta(a, b)


def beta_neg_binomial_log_mass(n, r, a, b):
    return lchoose(n + r - 1, n) + lbeta(a + r, b + n) - lbeta(a, b)


def sum_masses(compute_log_mass, first, last):
    return log_sum_exp(*(compute_log_mass(mp.mpf(k)) for k in range(int(first), int(last) + 1)))


def log_interval(log_cdf, lower, upper):
    """The log probability of an interval under a symmetric distribution."""
    if lower + upper > 0:
        lower, upper = -upper, -lower
    return log_cdf(upper) + log1m_exp(log_cdf(lower) - log_cdf(upper))


def find_root(function, start):
    """Newton's method from a start of 15 digits. `function` returns its value and its derivative."""
    root = mp.mpf(start)
    for _ in range(3):
        value, derivative = function(root)
        root -= value / derivative
    return root


def wishart_log_density(w_factor, nu, s_factor):
    """For 2 x 2 matrices given by the elements (11, 21, 22) of their factors."""
    (a, b, c), (p, q, r) = w_factor, s_factor
    trace = (a / p) ** 2 + ((b - q * a / p) / r) ** 2 + (c / r) ** 2
    log_gamma = log(pi) / 2 + loggamma(nu / 2) + loggamma((nu - 1) / 2)
    return (nu - 3) * log(a * c) - trace / 2 - nu * log(2 * p * r) - log_gamma
