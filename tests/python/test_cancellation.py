"""Work that would take minutes or more stops on a signal and at --max-time, in every phase and command."""

import json
import os
import signal

import pytest
from conftest import workload
from run_files import draws_of, length_of

ENDLESS_LOOP = "for (i in 1:2000000000) for (j in 1:2000000000) {}"
# Each phase with the options that make it endless, and a message on standard error that precedes it.
ENDLESS_PHASES = {
    "warm-up": (["--warmup", 1e12], "The draws will take"),
    "one draw": (["--thin", 1e12], "Sampling by"),
    "one HMC draw": (["--thin", 1e12, "--sampler", "hmc"], "Sampling by"),
}


def wait_for_message(process, text):
    assert any(text in line for line in process.stderr)


@pytest.mark.parametrize("phase", ENDLESS_PHASES)
def test_an_endless_phase_stops_and_can_be_resumed(lockstep, tmp_path, phase):
    options, message = ENDLESS_PHASES[phase]
    process = lockstep.start("sample", *workload("schools"), "--seed", 1, *options, "-o", "run.h5")
    wait_for_message(process, message)
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 143
    assert "lockstep resume run.h5" in process.stderr.read()

    result = lockstep("resume", "run.h5", "--max-time", 1, "--json", status=3)
    assert "time limit" in json.loads(result.stdout)["warnings"][-1]
    assert length_of(draws_of(tmp_path / "run.h5")) == 0


@pytest.mark.parametrize("command", [["sample"], ["mode"], ["bench"], ["density", "--at", "point.json"]])
def test_an_endless_set_up_stops_and_leaves_no_file(lockstep, tmp_path, command):
    program = f'transformed data {{ print("started"); {ENDLESS_LOOP} }} parameters {{ real x; }}'
    (tmp_path / "loop.stan").write_text(program)
    process = lockstep.start(*command, "loop.stan")
    wait_for_message(process, "started")
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    assert "time limit" in lockstep(*command, "loop.stan", "--max-time", 0.2, status=3).stderr
    assert os.listdir(tmp_path) == ["loop.stan"]


def test_a_read_that_blocks_is_ended_by_the_watchdog(lockstep, tmp_path):
    os.mkfifo(tmp_path / "data.csv")
    arguments = ["sample", workload("polynomial")[0], "--data", "data.csv"]
    assert "time limit" in lockstep(*arguments, "--max-time", 0.1, status=3).stderr
    process = lockstep.start(*arguments)
    with open(tmp_path / "data.csv", "w"):  # This returns once the process has opened the other end.
        process.terminate()
        assert process.wait(60) == 143


def test_an_analysis_stops_at_the_time_limit_without_a_result(lockstep, tmp_path):
    lockstep("sample", *workload("spectrum"), "--seed", 1, "--draws", 200, "-o", "run.h5", status=(0, 3))
    for arguments in (["gof", "run.h5"], ["report", "run.h5", "run.h5", "-o", "report.html"]):
        result = lockstep(*arguments, "--simulations", 1e8, "--max-time", 0.3, status=3)
        assert (result.stdout, "time limit" in result.stderr) == ("", True)
    assert os.listdir(tmp_path) == ["run.h5"]


@pytest.mark.parametrize("options", [["--beta", 100], ["--beta", 1e6, "--sampler", "hmc"]])
def test_a_fixed_scale_that_accepts_nothing_is_flagged_after_few_steps(lockstep, options):
    run = lockstep.json("sample", *workload("polynomial"), "--seed", 1, *options, "--no-output", status=3)
    assert run["draws"] * run["thin"] < 10000
    assert any("--beta" in warning for warning in run["warnings"])
