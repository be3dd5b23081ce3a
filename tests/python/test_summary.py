"""`lockstep summary` on ArviZ files of synthetic draws, against ArviZ itself, and the verdict of each command."""

import json

import arviz as az
import h5py
import numpy as np
import pytest
import xarray as xr
from scipy.signal import lfilter


def make_autoregressive(random, phi, shape):
    return lfilter([1], [1, -phi], random.normal(size=shape), axis=1)


def save_posterior(lockstep, variables):
    def get_dimensions(name, values):
        return ("chain", "draw", *(f"{name}_{axis}" for axis in range(values.ndim - 2)))

    posterior = xr.Dataset({name: (get_dimensions(name, values), values) for name, values in variables.items()})
    posterior.to_netcdf(lockstep.directory / "draws.nc", group="posterior", engine="h5netcdf")
    return posterior


@pytest.mark.parametrize("shape", [(4, 1000), (3, 501), (32, 100), (2, 4), (5, 5), (2, 7), (4, 13), (2, 6000)])
def test_diagnostics_equal_arviz(lockstep, shape):
    random = np.random.default_rng(shape)
    variables = {f"phi{phi}": make_autoregressive(random, phi, shape) for phi in (0, 0.9, -0.3, -0.95, 0.9995)}
    variables["cauchy"] = random.standard_cauchy(shape)
    variables["shifted"] = random.normal(size=shape) + np.arange(shape[0])[:, None]
    variables["scaled"] = random.normal(size=shape) * np.arange(1, shape[0] + 1)[:, None]
    # Ties at 0, 1, 2 and 4, which every way of interpolating a quantile leaves exact.
    variables["ties"] = np.array([0.0, 1, 2, 4])[random.integers(4, size=shape)]
    posterior = save_posterior(lockstep, variables)
    actual = lockstep.json("summary", "draws.nc", status=3)["variables"]
    expected_by_key = {
        "r_hat": az.rhat(posterior),
        "ess_bulk": az.ess(posterior, method="bulk"),
        "ess_tail": az.ess(posterior, method="tail", prob=(0.05, 0.95)),
        "mcse_mean": az.mcse(posterior, method="mean"),
        "mean": posterior.mean(),
        "sd": posterior.std(ddof=1),
        "q05": posterior.quantile(0.05),
        "median": posterior.median(),
    }
    for key, expected in expected_by_key.items():
        for name in variables:
            assert actual[name][key] == pytest.approx(float(expected[name]), rel=1e-6), (key, name)


def test_intervals_and_formats(lockstep):
    random = np.random.default_rng(1)
    shape = (8, 4000)
    two_modes = random.normal(size=shape) + random.choice([-6, 6], size=shape)
    save_posterior(
        lockstep, {"two_modes": two_modes, "near": two_modes + random.normal(size=shape), "fixed": np.ones(shape)}
    )
    summary = lockstep.json("summary", "draws.nc", "--level", 0.6827, status=3)
    assert np.array(summary["variables"]["two_modes"]["smallest"]) == pytest.approx(
        np.array([[-7, -5], [5, 7]]), abs=0.1
    )
    assert summary["variables"]["fixed"]["r_hat"] is None
    assert summary["correlation"]["matrix"][0][1] == pytest.approx(np.sqrt(37 / 38), abs=0.002)
    assert r"two\_modes &" in lockstep("summary", "draws.nc", "--format", "latex", status=3).stdout
    assert r"| two\_modes |" in lockstep("summary", "draws.nc", "--format", "markdown", status=3).stdout
    assert "--level" in lockstep("summary", "draws.nc", "--level", 90, status=2).stderr


def test_a_nan_draw_is_flagged(lockstep):
    draws = np.random.default_rng(1).normal(size=(4, 500))
    draws[2, 7] = np.nan
    save_posterior(lockstep, {"x": draws})
    result = lockstep("summary", "draws.nc", "--json", status=3)
    assert json.loads(result.stdout)["variables"]["x"]["mean"] is None
    assert "x is NaN or infinite in 1 of the draws" in result.stderr


@pytest.mark.parametrize("value", [0, 1, 2.1e27])
def test_a_constant_in_a_foreign_file_is_flagged(lockstep, value):
    moving = np.random.default_rng(1).normal(size=(4, 500))
    save_posterior(lockstep, {"x": moving, "stuck": np.full(moving.shape, float(value))})
    assert "stuck never moved" in lockstep("summary", "draws.nc", status=3).stderr
    lockstep("report", "draws.nc", "-o", "report.html", status=3)
    assert "stuck never moved" in (lockstep.directory / "report.html").read_text()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_fixed_elements_of_a_foreign_correlation_matrix_are_exempt(lockstep, dtype):
    factor = np.tril(np.random.default_rng(1).normal(size=(4, 1000, 3, 3))).astype(dtype)
    factor[..., range(3), range(3)] = np.abs(factor[..., range(3), range(3)])
    factor /= np.linalg.norm(factor, axis=-1, keepdims=True)
    save_posterior(lockstep, {"L": factor, "R": factor @ factor.swapaxes(-1, -2)})
    assert lockstep.json("summary", "draws.nc")["converged"]


def test_elements_that_a_constraint_fixes_are_exempt_in_every_command(lockstep):
    (lockstep.directory / "fixed.stan").write_text("""
        parameters { cholesky_factor_corr[3] L; corr_matrix[3] R; simplex[1] s; sum_to_zero_vector[1] z;
                     array[2] cholesky_factor_cov[3, 2] V; }
        model { L ~ lkj_corr_cholesky(3); R ~ lkj_corr(3); for (i in 1:2) to_vector(V[i]) ~ normal(3, 1); }""")
    lockstep("sample", "fixed.stan", "--ess", 1000, "--seed", 1, "-o", "run.h5")
    lockstep("resume", "run.h5", "--ess", 4000)
    lockstep("summary", "run.h5")
    lockstep("report", "run.h5", "-o", "report.html")


@pytest.mark.parametrize(
    ("declaration", "x"),
    [("real x;", "1e20 + u"), ("vector[1] x;", "[1 + 1e-20 * u]'")],
)
def test_a_derived_constant_is_exempt(lockstep, declaration, x):
    (lockstep.directory / "derived.stan").write_text(
        f"parameters {{ real u; }} transformed parameters {{ {declaration} x = {x}; }} model {{ u ~ std_normal(); }}"
    )
    lockstep("sample", "derived.stan", "--ess", 1000, "--seed", 1, "-o", "run.h5")
    lockstep("summary", "run.h5")


@pytest.mark.parametrize(
    "declaration", ["real<offset=1e20> x;", "vector<offset=1, multiplier=1e-20>[1] x;", "real<lower=1e20> x;"]
)
def test_a_parameter_that_moves_only_below_its_rounding_is_flagged_in_every_command(lockstep, declaration):
    """The sampler cannot resolve x, whose prior is narrower than the spacing of doubles around it."""
    centre = 1 if "vector" in declaration else 1e20
    (lockstep.directory / "stuck.stan").write_text(
        f"parameters {{ real u; {declaration} }} model {{ u ~ std_normal(); x ~ normal({centre}, {centre * 1e-20}); }}"
    )
    for command in (
        ["sample", "stuck.stan", "--draws", 500, "--seed", 1, "-o", "run.h5"],
        ["resume", "run.h5", "--draws", 600],
        ["summary", "run.h5"],
        ["report", "run.h5", "-o", "report.html"],
    ):
        assert "never moved" in lockstep(*command, status=3).stderr


def test_the_draws_must_clear_a_warmup_that_did_not_settle(lockstep):
    (lockstep.directory / "normal.stan").write_text("parameters { real x; } model { x ~ normal(0, 1); }")
    (lockstep.directory / "distant.json").write_text('{"x": 30}')
    options = ["normal.stan", "--warmup", 0, "--sampler", "metropolis", "--draws", 4000, "--seed", 1]
    for initial in ([], ["--init", "distant.json"]):
        result = lockstep("sample", *options, *initial, "--json", "--force", "-o", "run.h5", status=(0, 3))
        x = json.loads(result.stdout)["variables"]["x"]
        assert result.returncode == 3 or (x["mean"], x["sd"]) == pytest.approx((0, 1), abs=0.05)
        lockstep("summary", "run.h5", status=result.returncode)


@pytest.mark.parametrize("shape", [(4, 100, 0), (4, 0), (0, 100)])
def test_a_file_without_draws_never_converges(lockstep, shape):
    save_posterior(lockstep, {"x": np.zeros(shape)})
    assert "Converged" not in lockstep("summary", "draws.nc", status=(1, 3)).stdout
    lockstep("report", "draws.nc", "-o", "report.html", status=(1, 3))


@pytest.mark.parametrize("name", [b"gr\xf6\xdfe", b"caf\xe9", b"\xed\xa0\x80", b'a\x01"\\'])
def test_json_and_html_are_valid_for_any_bytes_in_a_name(lockstep, name):
    save_posterior(lockstep, {"x": np.random.default_rng(1).normal(size=(4, 500))})
    with h5py.File(lockstep.directory / "draws.nc", "r+") as file:
        group = file["posterior"]
        group.id.links.move(b"x", group.id, name)
    (summary,) = lockstep.json("summary", "draws.nc")["variables"].values()
    assert summary["sd"] == pytest.approx(1, abs=0.1)
    lockstep("report", "draws.nc", "-o", "report.html")
    assert "Marginal distribution" in (lockstep.directory / "report.html").read_text(encoding="utf-8", errors="strict")


def test_a_report_of_extreme_scales_terminates(lockstep):
    draws = np.random.default_rng(1).normal(size=(4, 500))
    save_posterior(lockstep, {f"x{i}": scale * draws for i, scale in enumerate([1e-320, 1e-308, 1e-295, 1e302])})
    lockstep("report", "draws.nc", "-o", "report.html", status=(0, 3))
    assert (lockstep.directory / "report.html").read_text().count("Marginal distribution of") == 4
