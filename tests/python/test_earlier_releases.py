"""Run files of release 0.1.0, whose checkpoints this release cannot continue exactly."""

import shutil
import signal

import h5py
import numpy as np
import pytest
from conftest import ROOT
from run_files import assert_prefix, assert_same, draws_of, length_of

FIXTURES = ROOT / "tests" / "python" / "fixtures"


@pytest.mark.parametrize(
    "name, stored_draw_count", [("version-1.h5", 50), ("version-1-warmup.h5", 0), ("version-1-sampling.h5", 35)]
)
def test_resume_keeps_the_draws_and_tunes_again(lockstep, tmp_path, name, stored_draw_count):
    path = shutil.copy(FIXTURES / name, tmp_path / "run.h5")
    before = draws_of(path)
    assert length_of(before) == stored_draw_count
    thin = lockstep.json("summary", path, status=3)["thin"] if stored_draw_count else None

    assert "tuned again" in lockstep("resume", path, "--draws", 60, status=3).stderr
    assert length_of(draws_of(path)) == 60
    run = lockstep.json("resume", path, "--ess", 1000)
    assert_prefix(before, draws_of(path))
    assert thin in (None, run["thin"])
    assert run["evaluations"] >= run["chains"] * run["draws"] * run["thin"]
    assert run["variables"]["L[2,3]"]["mean"] == pytest.approx(6, abs=5 * run["variables"]["L[2,3]"]["mcse_mean"])
    # A random stream that started again would repeat earlier draws.
    mu = draws_of(path)["/posterior/mu"]
    assert stored_draw_count == 0 or np.intersect1d(mu[:, : stored_draw_count - 1], mu[:, 60:]).size == 0


def test_a_finished_run_keeps_its_draws_without_a_new_goal(lockstep, tmp_path):
    path = shutil.copy(FIXTURES / "version-1.h5", tmp_path / "run.h5")
    assert "tuned again" not in lockstep("resume", path, status=3).stderr
    assert_same(draws_of(FIXTURES / "version-1.h5"), draws_of(path))
    assert "tuned again" in lockstep("resume", path, "--draws", 51, status=3).stderr


@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGTERM])
def test_a_stop_during_the_new_warmup_loses_nothing(lockstep, tmp_path, stop_signal):
    paths = [shutil.copy(FIXTURES / "version-1-sampling.h5", tmp_path / name) for name in ("stopped.h5", "whole.h5")]
    process = lockstep.start("resume", paths[0], "--commit-every", 0)
    assert any("tuned again" in line for line in process.stderr)
    process.send_signal(stop_signal)
    process.wait(60)
    assert_prefix(draws_of(FIXTURES / "version-1-sampling.h5"), draws_of(paths[0]))
    for path in paths:
        lockstep("resume", path, status=3)
    assert_same(*map(draws_of, paths))


def test_update_starts_from_the_last_draws(lockstep, tmp_path):
    arguments = ["--set", "N=2", "--set", "y=[1,2]", "--set", "nothing=[]", "--seed", 1, "--ess", 1000]
    result = lockstep("update", FIXTURES / "version-1-sampling.h5", *arguments, "-o", "next.h5")
    assert "tuned again from its last draws" in result.stderr
    with h5py.File(tmp_path / "next.h5") as file:
        assert file["posterior/L"][:, :, 1, 2].mean() == pytest.approx(6, abs=0.2)
