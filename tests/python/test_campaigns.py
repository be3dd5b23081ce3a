"""Real processes: killed, signalled, out of disk space, and read while they run."""

import os
import random
import resource
import signal
import subprocess
import time

import arviz as az
import pytest
from conftest import workload
from run_files import assert_prefix, assert_same, draws_of, length_of, wait_for_draws

# Thinned, so that a run takes long without filling the disk.
RUN = ["sample", *workload("polynomial"), "--seed", 5, "--chains", 37, "--sampler", "metropolis", "--thin", 200]
ENDLESS = ["--draws", 1e6, "--commit-every", 0.01]


def assert_continues_as_if_uninterrupted(lockstep, path):
    """Resumes a run of ENDLESS for some more draws, and compares it with an uninterrupted one."""
    interrupted = draws_of(path)
    goal = ["--draws", length_of(interrupted) + 20]
    lockstep("resume", path, *goal, status=(0, 3))
    lockstep(*RUN, *goal, "-o", "uninterrupted.h5", "--force", status=(0, 3))
    assert_same(draws_of(path), draws_of(path.parent / "uninterrupted.h5"))
    assert_prefix(interrupted, draws_of(path))


def test_killed_at_random_moments(lockstep, tmp_path):
    path = tmp_path / "run.h5"
    delays = random.Random(1)
    process = lockstep.start(*RUN, *ENDLESS, "-o", path)
    snapshots = []
    for _ in range(int(os.environ.get("LOCKSTEP_KILLS", 12))):
        committed_count = wait_for_draws(path, process, length_of(snapshots[-1]) if snapshots else 0)
        time.sleep(delays.uniform(0, 0.01))
        process.kill()
        process.communicate()
        snapshots = [*snapshots[-11:], draws_of(path)]
        assert length_of(snapshots[-1]) >= committed_count
        subprocess.run(["ncdump", "-h", path], capture_output=True, check=True)
        process = lockstep.start("resume", path, "--commit-every", 0)
    process.kill()
    process.communicate()
    with az.rc_context({"data.load": "eager"}):
        assert az.from_netcdf(path).posterior["c"].notnull().all()
    assert_continues_as_if_uninterrupted(lockstep, path)
    for snapshot in snapshots:
        assert_prefix(snapshot, draws_of(path))


@pytest.mark.parametrize("stop_signal", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_it_cleanly(lockstep, tmp_path, stop_signal):
    process = lockstep.start(*RUN, *ENDLESS, "-o", "my run.h5")
    wait_for_draws(tmp_path / "my run.h5", process)
    process.send_signal(stop_signal)
    output, error_output = process.communicate()
    assert (process.returncode, output) == (128 + stop_signal, "")
    assert "lockstep resume 'my run.h5'" in error_output
    assert (tmp_path / "my run.h5").stat().st_size < 30e6
    assert_continues_as_if_uninterrupted(lockstep, tmp_path / "my run.h5")


def test_a_write_error_ends_it_with_the_cause(lockstep, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_500_000, 1_500_000))

    result = lockstep(
        *RUN, "--draws", 2000, "--commit-every", 0.001, "-o", "run.h5", status=1, preexec_fn=limit_file_size
    )
    assert "run.h5: cannot" in result.stderr and "File too large" in result.stderr
    assert length_of(draws_of(tmp_path / "run.h5")) > 0
    assert_continues_as_if_uninterrupted(lockstep, tmp_path / "run.h5")


def test_it_is_read_while_it_runs_and_a_second_writer_is_refused(lockstep, tmp_path):
    path = tmp_path / "run.h5"
    process = lockstep.start(*RUN, "--draws", 1e6, "--threads", 1, "--commit-every", 0.2, "-o", path)
    committed_count = wait_for_draws(path, process)
    assert lockstep.json("summary", path, status=(0, 3))["draws"] >= committed_count
    assert "in use" in lockstep("resume", path, status=1).stderr
    assert "in use" in lockstep(*RUN, "-o", path, "--force", status=1).stderr
    open_run = az.from_netcdf(path)
    draw_count = lockstep.json("summary", path, status=(0, 3))["draws"]
    while lockstep.json("summary", path, status=(0, 3))["draws"] == draw_count:
        assert process.poll() is None
        time.sleep(0.05)
    live_values = open_run.posterior["c"].values
    process.terminate()
    process.communicate()
    for group in open_run.values():
        group.close()
    assert (draws_of(path)["/posterior/c"][:, : live_values.shape[1]] == live_values).all()
