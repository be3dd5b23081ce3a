"""Runs under a limit on address space."""

import os
import resource

import pytest
from conftest import workload
from run_files import assert_prefix, draws_of

RUN = ["sample", *workload("schools"), "--seed", 1, "--draws", 100, "-o", "run.h5"]


def limit_address_space(megabytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))}


def test_threads_that_cannot_be_started_are_an_error_that_changes_no_file(lockstep, tmp_path):
    limit = limit_address_space(1000)
    lockstep(*RUN, "--threads", 1, status=(0, 3), **limit)
    before = (tmp_path / "run.h5").read_bytes()
    for arguments in ([*RUN, "--force"], ["resume", "run.h5", "--draws", 200], ["summary", "run.h5"]):
        result = lockstep(*arguments, "--threads", 512, status=1, **limit)
        assert "cannot start 512 threads" in result.stderr and "--threads" in result.stderr
    assert os.listdir(tmp_path) == ["run.h5"]
    assert (tmp_path / "run.h5").read_bytes() == before


@pytest.mark.parametrize("thread_count", [8, 16, 32, 64])
def test_a_run_near_the_limit_succeeds_or_fails_cleanly(lockstep, tmp_path, thread_count):
    lockstep(*RUN, status=(0, 3))
    before = draws_of(tmp_path / "run.h5")
    arguments = ["resume", "run.h5", "--draws", 200, "--threads", thread_count]
    result = lockstep(*arguments, status=(0, 1, 3), **limit_address_space(1000))
    assert (result.returncode == 1) == ("error: " in result.stderr)
    assert_prefix(before, draws_of(tmp_path / "run.h5"))
