"""The run file as ArviZ, netCDF, h5py and pandas read it."""

import json
import re
import shutil
import subprocess

import arviz as az
import h5py
import netCDF4
import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, workload
from run_files import assert_prefix, draws_of, length_of

FIXTURES = ROOT / "tests" / "python" / "fixtures"
EVERYTHING = [FIXTURES / "everything.stan", "--data", FIXTURES / "everything.json"]


def test_arviz_reproduces_the_diagnostics(lockstep, tmp_path):
    summary = lockstep.json("sample", *workload("polynomial"), "--seed", 1, "--sampler", "hmc", "-o", "run.h5")
    run = az.from_netcdf(tmp_path / "run.h5")
    assert run.posterior["c"].shape == (32, summary["draws"], 5)
    arviz_diagnostics = {
        "r_hat": az.rhat(run),
        "ess_bulk": az.ess(run, method="bulk"),
        "ess_tail": az.ess(run, method="tail"),
    }
    for key, diagnostic in arviz_diagnostics.items():
        expected = [*diagnostic["c"].values, float(diagnostic["sigma2"])]
        assert [variable[key] for variable in summary["variables"].values()] == pytest.approx(expected, rel=1e-6), key


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_arviz_finds_every_group(lockstep, tmp_path, engine):
    summary = lockstep.json(
        "sample", *EVERYTHING, "--seed", 1, "--draws", 300, "--chains", 5, "-o", "run.h5", status=(0, 3)
    )
    run = az.from_netcdf(tmp_path / "run.h5", engine=engine)
    assert run.posterior["L"].dims == ("chain", "draw", "L_dim_0", "L_dim_1")
    assert float(run.posterior["L"][:, :, 1, 0].mean()) == pytest.approx(summary["variables"]["L[2,1]"]["mean"])
    assert float(run.posterior["draw_"].mean()) == pytest.approx(summary["variables"]["draw"]["mean"])
    assert run.posterior["count"].dtype == np.int64
    assert run.posterior.attrs["inference_library"] == "lockstep"
    assert run.sample_stats["diverging"].dtype == bool
    assert float(run.sample_stats["acceptance_rate"].mean()) == pytest.approx(summary["acceptance"], rel=1e-5)
    assert list(run.observed_data) == ["y"]
    assert int(run.constant_data["N"]) == 6
    assert run.tuning["beta"].size > 0
    assert np.isfinite(az.loo(run).elpd_loo)


def test_ncdump_reads_it_and_netcdf_can_add_to_it(lockstep, tmp_path):
    lockstep("sample", *EVERYTHING, "--seed", 1, "--draws", 20, "--chains", 2, "-o", "run.h5", status=3)
    dump = subprocess.run(["ncdump", tmp_path / "run.h5"], capture_output=True, text=True, check=True).stdout
    assert "double L(chain, draw, L_dim_0, L_dim_1)" in dump
    assert "phony" not in dump
    before = draws_of(tmp_path / "run.h5")
    with netCDF4.Dataset(tmp_path / "run.h5", "a") as file:
        file.createGroup("notes").setncattr("detector", "north")
    lockstep("resume", "run.h5", "--draws", 30, status=3)
    assert_prefix(before, draws_of(tmp_path / "run.h5"))


def test_a_copy_that_arviz_saved_is_summarised_but_not_resumed(lockstep, tmp_path):
    lockstep("sample", *workload("schools"), "--seed", 1, "-o", "run.h5")
    half = az.from_netcdf(tmp_path / "run.h5").sel(chain=slice(0, 15))
    half.to_netcdf(tmp_path / "half.nc")
    summary = lockstep.json("summary", "half.nc")
    assert summary["chains"] == 16
    assert summary["variables"]["z[8]"]["mean"] == pytest.approx(float(half.posterior["z"][..., 7].mean()))
    assert "no checkpoint" in lockstep("resume", "half.nc", status=1).stderr


def test_export_loses_no_digit(lockstep, tmp_path):
    lockstep("sample", *EVERYTHING, "--seed", 1, "--draws", 300, "--chains", 19, "-o", "run.h5", status=(0, 3))
    lockstep("export", "run.h5", "-o", "draws.csv")
    table = pd.read_csv(tmp_path / "draws.csv")
    draws = draws_of(tmp_path / "run.h5")
    assert list(table.columns[:3]) == ["chain", "draw", "mu"]
    assert np.array_equal(table["chain"], np.repeat(np.arange(1, 20), 300))
    assert np.array_equal(table["L[2,1]"], draws["/posterior/L"][:, :, 1, 0].ravel())
    assert np.array_equal(table["log_lik[6]"], draws["/log_likelihood/log_lik"][:, :, 5].ravel())
    assert table["count"].dtype == np.int64
    (tmp_path / "link.csv").symlink_to("run.h5")
    assert "is an input" in lockstep("export", "run.h5", "-o", "link.csv", "--force", status=1).stderr


def test_the_python_in_the_manual_runs(lockstep, tmp_path, monkeypatch):
    lockstep("sample", *workload("polynomial"), "--seed", 1, "-o", "run.h5")
    lockstep("export", "run.h5", "-o", "draws.csv")
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in ("output.md", "run-file.md"):
        for snippet in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL):
            exec(snippet, names)
    assert names["status"]["draws"] == names["c"].shape[1]


def test_a_version_1_file_still_opens(lockstep, tmp_path):
    path = shutil.copy(FIXTURES / "version-1.h5", tmp_path / "old.h5")
    before = draws_of(path)
    summary = lockstep.json("summary", path, status=(0, 3))
    assert (summary["seed"], summary["chains"], summary["draws"]) == (1, 4, 50)
    assert summary["variables"]["L[2,1]"]["mean"] == pytest.approx(before["/posterior/L"][:, :, 1, 0].mean())
    lockstep("export", path, "-o", "draws.csv")
    assert np.allclose(pd.read_csv(tmp_path / "draws.csv")["mu"], before["/posterior/mu"].ravel())

    # Its program and data give a model again.
    lockstep("update", path, "--data", FIXTURES / "everything.json", "--draws", 10, "-o", "next.h5", status=3)
    with h5py.File(tmp_path / "next.h5") as file:
        assert len(json.loads(file["lockstep"].attrs["header"])["data"]) == 2


@pytest.mark.parametrize(
    ("name", "stored_count"), [("version-1", 50), ("version-1-sampling", 35), ("version-1-warmup", 0)]
)
def test_a_version_1_file_resumes_with_every_stored_draw(lockstep, tmp_path, name, stored_count):
    path = shutil.copy(FIXTURES / f"{name}.h5", tmp_path / "old.h5")
    before = draws_of(path)
    assert length_of(before) == stored_count
    lockstep("resume", path, "--draws", 60, status=(0, 3))
    after = draws_of(path)
    assert length_of(after) == 60
    assert_prefix(before, after)
    assert np.isfinite(after["/sample_stats/lp"]).all()
    assert az.from_netcdf(path).posterior.sizes["draw"] == 60
