"""Runs under a parallel launcher: one run with the draws of one process, or an error."""

import os
import shutil
import signal
from pathlib import Path

import pytest
from conftest import ROOT, workload
from run_files import assert_same, draws_of, length_of, wait_for_draws
from test_campaigns import ENDLESS, RUN, assert_continues_as_if_uninterrupted

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "btl", "self,vader", "--mca", "pml", "ob1"]
MPIRUN += ["--mca", "oob_tcp_if_include", "lo", "--mca", "odls_base_sigkill_timeout", 0]
# The same transports for a process that initialises MPI without mpirun.
SINGLETON = {"OMPI_MCA_btl": "self", "OMPI_MCA_pml": "ob1", "OMPI_MCA_ess_singleton_isolated": "1"}
PROGRAM = "data { real y; } parameters { real mu; } model { mu ~ normal(y, 1); }"
SMALL_RUN = ["sample", "m.stan", "--threads", 1, "--draws", 200, "-o", "run.h5"]


@pytest.fixture
def mpirun(lockstep):
    if not shutil.which("mpirun") or not (lockstep.program.parents[1] / "lib" / "liblockstep_mpi.so").exists():
        pytest.skip("built without LOCKSTEP_MPI")
    return MPIRUN


def list_rank_process_ids(launcher):
    return [int(text) for text in Path(f"/proc/{launcher.pid}/task/{launcher.pid}/children").read_text().split()]


def test_any_number_of_ranks_gives_the_draws_of_one_process(lockstep, tmp_path, mpirun):
    # Two blocks of chains, so that a third rank has none.
    run = ["sample", *workload("schools"), "--seed", 3, "--chains", 29, "--threads", 1]
    expected = lockstep.json(*run, "-o", "expected.h5")
    for rank_count in (1, 2, 3):
        actual = lockstep.json(*run, "-o", f"{rank_count}.h5", launcher=[*mpirun, "-n", rank_count])
        assert actual["variables"] == expected["variables"]
        assert_same(draws_of(tmp_path / f"{rank_count}.h5"), draws_of(tmp_path / "expected.h5"))


def test_ranks_tune_a_run_of_an_earlier_release_again(lockstep, tmp_path, mpirun):
    for name, launcher in (("one.h5", []), ("two.h5", [*mpirun, "-n", 2])):
        shutil.copy(ROOT / "tests" / "python" / "fixtures" / "version-1-sampling.h5", tmp_path / name)
        lockstep("resume", name, "--threads", 1, status=3, launcher=launcher)
    assert length_of(draws_of(tmp_path / "two.h5")) == 60
    assert_same(draws_of(tmp_path / "one.h5"), draws_of(tmp_path / "two.h5"))


@pytest.mark.parametrize("stop_signal", [signal.SIGKILL, signal.SIGTERM])
def test_a_signal_to_one_rank_leaves_a_run_that_other_ranks_continue(lockstep, tmp_path, mpirun, stop_signal):
    path = tmp_path / "run.h5"
    launcher = lockstep.start(*RUN, *ENDLESS, "-o", path, launcher=[*mpirun, "-n", 2])
    wait_for_draws(path, launcher)
    os.kill(list_rank_process_ids(launcher)[-1], stop_signal)
    launcher.communicate(timeout=60)
    assert launcher.returncode != 0
    goal = length_of(draws_of(path)) + 150
    lockstep("resume", path, "--draws", goal, "--threads", 2, launcher=[*mpirun, "-n", 3], status=(0, 3))
    assert length_of(draws_of(path)) == goal
    assert_continues_as_if_uninterrupted(lockstep, path)


@pytest.mark.parametrize("chain_count", [16, 32], ids=["idle rank", "busy rank"])
def test_an_endless_draw_stops_on_a_signal_to_one_rank_and_at_the_time_limit(lockstep, mpirun, chain_count):
    run = ["sample", *workload("schools"), "--chains", chain_count, "--thin", 1e12, "--threads", 1, "-o", "run.h5"]
    launcher = lockstep.start(*run, launcher=[*mpirun, "-n", 2])
    assert any("Sampling by" in line for line in launcher.stderr)
    os.kill(list_rank_process_ids(launcher)[-1], signal.SIGTERM)
    assert launcher.wait(60) == 143
    assert "lockstep resume run.h5" in launcher.stderr.read()
    result = lockstep("resume", "run.h5", "--max-time", 2, "--threads", 1, status=3, launcher=[*mpirun, "-n", 2])
    assert "time limit" in result.stderr


@pytest.mark.parametrize(
    "arguments, subject",
    [
        ([*SMALL_RUN, "--set", "y=1.0000001"], "the data"),
        (["sample", "other.stan", *SMALL_RUN[2:], "--set", "y=1"], "the program"),
        ([*SMALL_RUN, "--set", "y=1", "--seed", 7], "the options"),
        ([*SMALL_RUN, "--set", "y=1", "--chains", 64], "the options"),
        ([*SMALL_RUN[:-1], "other.h5", "--set", "y=1"], "the output's name"),
        (["resume", "run.h5"], "the command"),
    ],
)
def test_ranks_with_different_inputs_are_refused(lockstep, tmp_path, mpirun, arguments, subject):
    (tmp_path / "m.stan").write_text(PROGRAM)
    (tmp_path / "other.stan").write_text(PROGRAM.replace("1)", "2)"))
    first_rank = [*mpirun, "-n", 1, lockstep.program, *SMALL_RUN, "--set", "y=1", ":", "-n", 1]
    assert f"ranks 0 and 1 differ in {subject}" in lockstep(*arguments, status=1, launcher=first_rank).stderr
    assert sorted(os.listdir(tmp_path)) == ["m.stan", "other.stan"]


def test_ranks_with_different_builds_or_run_files_are_refused(lockstep, tmp_path, mpirun):
    (tmp_path / "m.stan").write_text(PROGRAM)
    for seed in (1, 2):
        lockstep(*SMALL_RUN[:-1], f"{seed}.h5", "--set", "y=1", "--seed", seed)
    first_rank = [*mpirun, "-n", 1, lockstep.program, "resume", "1.h5", ":", "-n", 1]
    assert "differ in the run file" in lockstep("resume", "2.h5", status=1, launcher=first_rank).stderr

    other_build = tmp_path / "bin" / "lockstep"
    other_build.parent.mkdir()
    other_build.write_bytes(lockstep.program.read_bytes().replace(b"Find the global mode", b"Find the GLOBAL mode"))
    other_build.chmod(0o755)
    (tmp_path / "lib").symlink_to(lockstep.program.parents[1] / "lib")
    first_rank = [*mpirun, "-n", 1, other_build, "resume", "1.h5", ":", "-n", 1]
    assert "differ in the build" in lockstep("resume", "1.h5", status=1, launcher=first_rank).stderr


def test_a_launch_that_only_pmix_announces_is_one_run(lockstep, tmp_path, mpirun):
    (tmp_path / "m.stan").write_text(PROGRAM)
    launcher = [*mpirun, "-n", 2, "env", "-u", "OMPI_COMM_WORLD_SIZE", "-u", "OMPI_COMM_WORLD_RANK"]
    assert lockstep.json("sample", "m.stan", "--set", "y=1", "--draws", 200, launcher=launcher)["draws"] == 200
    assert sorted(os.listdir(tmp_path)) == ["m.h5", "m.stan"]


@pytest.mark.parametrize(
    "variables",
    [
        {"PMI_SIZE": "2", "PMI_RANK": "0"},
        {"PMI_RANK": "1"},
        {"OMPI_COMM_WORLD_SIZE": "2"},
        {"MV2_COMM_WORLD_SIZE": "2", "MV2_COMM_WORLD_RANK": "0"},
        {"SLURM_STEP_NUM_TASKS": "2", "SLURM_PROCID": "0"},
        {"SLURM_PROCID": "1"},
    ],
    ids=",".join,
)
def test_a_launcher_that_mpi_does_not_understand_is_an_error(lockstep, tmp_path, variables):
    (tmp_path / "m.stan").write_text(PROGRAM)
    result = lockstep(*SMALL_RUN, "--set", "y=1", status=1, env=os.environ | SINGLETON | variables)
    assert all(f"{name}={value}" in result.stderr for name, value in variables.items())
    assert os.listdir(tmp_path) == ["m.stan"]


@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_NTASKS": "8", "SLURM_PROCID": "0"},
        {"SLURM_STEP_NUM_TASKS": "1", "SLURM_PROCID": "0", "PMIX_RANK": "0", "PMIX_NAMESPACE": "slurm.pmix.7.0"},
        {"OMPI_COMM_WORLD_SIZE": "1", "SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "2"},
    ],
    ids=["batch script", "srun with one task", "mpirun inside srun"],
)
def test_a_single_process_of_a_job_runs_without_mpi(lockstep, tmp_path, variables):
    (tmp_path / "m.stan").write_text(PROGRAM)
    assert lockstep.json(*SMALL_RUN, "--set", "y=1", "--seed", 1, env=os.environ | variables)["draws"] == 200
