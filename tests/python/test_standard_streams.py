"""No state of descriptors 0 to 2 damages a run file, and a result that cannot be written is a failure."""

import os
import subprocess

import pytest
from run_files import assert_prefix, draws_of, length_of

PROGRAM = """
data { int N; vector[N] y; }
transformed data { print("a line for standard error"); }
parameters { real mu; }
model { mu ~ normal(0, 1); y ~ normal(mu, 1); }
"""
MODEL = ["m.stan", "--set", "N=3", "--set", "y=[1,2,3]"]
COMMANDS = {
    "sample": ["sample", *MODEL, "--draws", 200, "-o", "new.h5"],
    "resume": ["resume", "run.h5", "--draws", 300],
    "update": ["update", "run.h5", "--set", "N=1", "--set", "y=[2]", "--draws", 200, "-o", "new.h5"],
    "summary": ["summary", "run.h5"],
    "report": ["report", "run.h5", "--simulations", 100, "-o", "report.html"],
    "mode": ["mode", *MODEL],
    "gof": ["gof", "run.h5", "--simulations", 100],
    "evidence": ["evidence", "run.h5"],
    "density": ["density", *MODEL, "--at", "point.json"],
    "version": ["--version"],
    "help": ["resume", "--help"],
}


@pytest.fixture
def run_file(lockstep, tmp_path):
    (tmp_path / "m.stan").write_text(PROGRAM)
    (tmp_path / "point.json").write_text('{"mu": 0}')
    lockstep("sample", *MODEL, "--seed", 1, "--draws", 200, "-o", "run.h5")
    return tmp_path / "run.h5"


def make_redirecting_launcher(redirection):
    return ["sh", "-c", f'exec "$@" {redirection}', "sh"]


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_a_result_that_cannot_be_written_is_an_error(lockstep, tmp_path, run_file, redirection):
    before = draws_of(run_file)
    for name, arguments in COMMANDS.items():
        result = lockstep(*arguments, status=1, launcher=make_redirecting_launcher(redirection))
        assert "cannot write to standard output" in result.stderr, name
        if "new.h5" in arguments:
            assert length_of(draws_of(tmp_path / "new.h5")) == 200
            (tmp_path / "new.h5").unlink()
    assert_prefix(before, draws_of(run_file))
    assert length_of(draws_of(run_file)) == 300


@pytest.mark.parametrize(
    "redirection, status", [("<&-", 0), ("2>&-", 0), ("2>/dev/full", 0), ("<&- 2>&-", 0), ("<&- >&- 2>&-", 1)]
)
def test_outputs_are_valid_whichever_descriptors_are_unusable(lockstep, tmp_path, run_file, redirection, status):
    launcher = make_redirecting_launcher(redirection)
    for name in ("sample", "resume"):
        lockstep(*COMMANDS[name], status=status, launcher=launcher)
    lockstep("export", "run.h5", "-o", "draws.csv", launcher=launcher)
    assert length_of(draws_of(tmp_path / "new.h5")) == 200
    assert lockstep.json("summary", run_file)["draws"] == 300
    assert len((tmp_path / "draws.csv").read_text().splitlines()) == 1 + 32 * 300


@pytest.mark.parametrize("stream, status", [("stdout", 1), ("stderr", 0)])
def test_a_broken_pipe_does_not_kill_the_process(lockstep, tmp_path, run_file, stream, status):
    read_end, write_end = os.pipe()
    os.close(read_end)
    streams = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: write_end}
    for name in ("resume", "summary", "mode"):
        command = lockstep.make_command_line(COMMANDS[name])
        assert subprocess.run(command, cwd=tmp_path, timeout=120, **streams).returncode == status, name
    os.close(write_end)
    assert length_of(draws_of(run_file)) == 300


@pytest.mark.parametrize("redirection", [">>run.h5", "1<>run.h5", "2>>link", "2<>run.h5", "1<>run.h5 2>&1"])
def test_a_stream_that_is_redirected_to_a_run_file_is_refused(lockstep, tmp_path, run_file, redirection):
    os.link(run_file, tmp_path / "link")
    before = run_file.read_bytes()
    for arguments in (*COMMANDS.values(), ["resume", "run.h5", "--unknown"]):
        result = lockstep(*arguments, status=1, launcher=make_redirecting_launcher(redirection))
        assert "2>&1" in redirection or "redirected to an HDF5 file" in result.stdout + result.stderr
    assert run_file.read_bytes() == before


def test_a_stream_that_is_redirected_to_the_output_is_refused(lockstep, run_file):
    for arguments in (COMMANDS["sample"], COMMANDS["report"], ["export", "run.h5", "-o", "draws.csv"]):
        result = lockstep(*arguments, "--force", status=2, launcher=make_redirecting_launcher(f">{arguments[-1]}"))
        assert "redirected" in result.stderr
