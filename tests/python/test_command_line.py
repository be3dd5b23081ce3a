"""The command line: its help, its errors and exit statuses, its outputs and its progress."""

import json
import os
import pty
import re
import shutil
import subprocess

import pytest
from conftest import ROOT, WORKLOADS, workload
from run_files import draws_of

POLYNOMIAL = [WORKLOADS / "polynomial.stan", "--data", WORKLOADS / "polynomial.csv", "--set", "order=4"]


def test_sample_prints_a_summary_and_writes_one_file(lockstep, tmp_path):
    result = lockstep("sample", *POLYNOMIAL, "-o", "run.h5", "--seed", 1)
    assert re.search(r"^ *c\[1\] +10\.1\d+", result.stdout, re.MULTILINE)
    assert "seed 1" in result.stderr
    assert os.listdir(tmp_path) == ["run.h5"]


def test_json_has_every_key_and_quiet_says_nothing_else(lockstep):
    result = lockstep("sample", *POLYNOMIAL, "--no-output", "--json", "--quiet", "--ess", "2e4", "--seed", 2)
    assert result.stderr == ""
    run = json.loads(result.stdout)
    assert {"converged", "sampler", "seed", "chains", "draws", "thin", "acceptance", "beta", "warnings"} <= run.keys()
    assert run["evaluations"] >= run["chains"] * run["draws"] * run["thin"]
    assert min(min(variable["ess_bulk"], variable["ess_tail"]) for variable in run["variables"].values()) >= 2e4
    phases = [run["seconds"][phase] for phase in ("setup", "warmup", "sampling", "diagnostics")]
    assert min(phases) > 0 and sum(phases) == pytest.approx(run["seconds"]["total"], rel=1e-3)


def test_a_random_seed_is_reported_and_repeats_the_run(lockstep):
    first = lockstep.json("sample", *POLYNOMIAL, "--no-output")
    assert (
        lockstep.json("sample", *POLYNOMIAL, "--no-output", "--seed", first["seed"])["variables"] == first["variables"]
    )


def test_without_an_output_each_run_gets_a_file_of_its_own(lockstep, tmp_path):
    lockstep("sample", *POLYNOMIAL, "--seed", 1)
    assert "polynomial-2.h5" in lockstep("sample", *POLYNOMIAL, "--seed", 2, "--force").stderr
    assert sorted(os.listdir(tmp_path)) == ["polynomial-2.h5", "polynomial.h5"]


def test_an_output_replaces_only_what_it_may(lockstep, tmp_path):
    for name in ("polynomial.stan", "polynomial.csv"):
        shutil.copy(WORKLOADS / name, tmp_path)
    (tmp_path / "run.h5").write_text("old")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = ["sample", "polynomial.stan", "--data", "polynomial.csv", "--seed", 1, "--set"]
    assert "--force" in lockstep(*run, "order=4", "-o", "run.h5", status=1).stderr
    for name in ("polynomial.stan", "./polynomial.csv"):
        assert "is an input" in lockstep(*run, "order=4", "-o", name, "--force", status=1).stderr
    assert "order" in lockstep(*run, "order=-1", "-o", "run.h5", "--force", status=1).stderr
    assert "no/run.h5: cannot create it" in lockstep(*run, "order=4", "-o", "no/run.h5", status=1).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    lockstep(*run, "order=4", "-o", "run.h5", "--force")
    assert lockstep.json("summary", "run.h5")["seed"] == 1


def test_an_untrusted_run_keeps_its_draws_and_says_why(lockstep):
    result = lockstep("sample", *POLYNOMIAL, "--draws", 6, "-o", "run.h5", status=3)
    assert "warning: " in result.stderr
    assert lockstep.json("summary", "run.h5", status=3)["draws"] == 6


def test_a_program_without_parameters_gives_independent_draws(lockstep, tmp_path):
    (tmp_path / "dice.stan").write_text("generated quantities { int k = discrete_range_rng(1, 6); }")
    run = lockstep.json("sample", "dice.stan", "--seed", 1)
    assert run["chains"] * run["draws"] >= 10000
    assert run["variables"]["k"]["mean"] == pytest.approx(3.5, abs=0.08)
    (tmp_path / "known.stan").write_text("data { int k; } model { k ~ poisson(3); }")
    assert lockstep.json("sample", "known.stan", "--set", "k=2")["variables"] == {}
    assert lockstep.json("resume", "known.h5", "--draws", 500)["draws"] == 500


@pytest.mark.parametrize("keep, names", [(["--keep", "c,a"], "xac"), (["--keep", ""], "x"), (["--keep="], "x")])
def test_keep_chooses_the_derived_quantities(lockstep, tmp_path, keep, names):
    program = "parameters { real x; } model { x ~ std_normal(); } generated quantities { real a = x, b = x, c = x; }"
    (tmp_path / "m.stan").write_text(program)
    assert "".join(lockstep.json("sample", "m.stan", *keep, "--seed=1")["variables"]) == names


def test_max_time_stops_a_run_that_can_be_resumed(lockstep):
    result = lockstep("sample", *workload("schools"), "--warmup", 1e8, "--max-time", 1, "-o", "run.h5", status=3)
    assert "lockstep resume run.h5" in result.stderr
    assert lockstep.json("resume", "run.h5", "--max-time", 0.5, status=3)["draws"] == 0


@pytest.mark.parametrize(
    "arguments, output, suggestion",
    [
        (["sample", "m.stan"], "fit.csv", "fit.h5"),
        (["sample", "m.stan"], "fit.JSON", "fit.h5"),
        (["update", "run.h5"], "fit.rds", "fit.h5"),
        (["report", "run.h5"], "fig.pdf", "fig.html"),
        (["report", "run.h5"], "fig.png", "fig.html"),
        (["export", "run.h5"], "x.h5", "x.csv"),
        (["export", "run.h5"], "x.tsv", "x.csv"),
        (["export", "run.h5"], "x.csv.gz", "a CSV table"),
    ],
)
def test_an_output_named_for_another_format_is_refused_before_any_work(lockstep, arguments, output, suggestion):
    assert suggestion in lockstep(*arguments, "-o", output, status=2).stderr


@pytest.mark.parametrize("output", ["run.nc", "run.HDF5", "run", "run.2024", "results.csv/run"])
def test_an_output_may_have_any_other_name(lockstep, tmp_path, output):
    (tmp_path / "results.csv").mkdir()
    lockstep("sample", *POLYNOMIAL, "--draws", 6, "-o", output, status=3)
    assert (tmp_path / output).read_bytes().startswith(b"\x89HDF")


@pytest.mark.parametrize("radius", [0, 0.1])
def test_init_takes_a_radius_as_in_cmdstan(lockstep, tmp_path, radius):
    (tmp_path / "m.stan").write_text("parameters { real<lower=0> x; } model { x ~ gamma(101, 1); }")
    frozen = ["--sampler", "metropolis", "--beta", 1e-9, "--warmup", 0, "--thin", 1, "--draws", 10]
    run = lockstep.json("sample", "m.stan", "--init", radius, *frozen, status=3)
    assert run["variables"]["x"]["mean"] == pytest.approx(1, abs=radius + 1e-6)
    run = lockstep.json("sample", "m.stan", "--init", radius, "--seed", 1)
    assert run["variables"]["x"]["mean"] == pytest.approx(101, abs=0.5)
    assert re.search(r"x +100\b", lockstep("mode", "m.stan", "--init", radius).stdout)


def test_every_command_that_reads_data_prints_the_inferred_sizes(lockstep, tmp_path):
    (tmp_path / "m.stan").write_text(
        "data { int N; vector[N] y; } parameters { real mu; } model { y ~ normal(mu, 1); }"
    )
    (tmp_path / "data.csv").write_text("x,y\n1,10\n,\n3,30\n5,50\n")
    (tmp_path / "point.json").write_text('{"mu": 0}')
    for arguments in (
        ["sample", "m.stan", "-o", "run.h5"],
        ["update", "run.h5"],
        ["mode", "m.stan"],
        ["density", "m.stan", "--at", "point.json"],
        ["bench", "m.stan", "--sampler", "hmc", "--threads", 1, "--seconds", 0.001],
    ):
        notes = lockstep(*arguments, "--data", "data.csv").stderr
        assert len(re.findall(r"\bN\b.*\b3\b", notes)) == 1 and "skipped" in notes.lower(), arguments
    assert lockstep("mode", "m.stan", "--data", "data.csv", "--quiet").stderr == ""


def test_a_warning_about_the_model_is_printed_once_before_sampling(lockstep, tmp_path):
    loop = "real y = abs(x) + 1; while (y > 1) y /= 2;"
    (tmp_path / "m.stan").write_text(f"parameters {{ real x; }} model {{ {loop} x ~ normal(0, 1); target += -y; }}")
    result = lockstep("sample", "m.stan", "--seed", 1, "--chains", 2, "--draws", 10, "--json", status=3)
    before, _, after = result.stderr.partition("Sampling by")
    (warning,) = [text for text in json.loads(result.stdout)["warnings"] if "m.stan" in text]
    assert warning in before and warning not in after


def test_a_fatal_error_in_sampling_stops_the_run_and_leaves_its_file(lockstep, tmp_path):
    statement = 'if (x > 3) fatal_error("x is too large");'
    (tmp_path / "m.stan").write_text(f"parameters {{ real x; }}\nmodel {{ x ~ normal(0, 1); {statement} }}")
    result = lockstep("sample", "m.stan", "--seed", 1, "-o", "run.h5", status=1)
    assert "m.stan:2" in result.stderr and "x is too large" in result.stderr and result.stdout == ""
    assert (draws_of(tmp_path / "run.h5")["/posterior/x"] <= 3).all()
    assert "x is too large" in lockstep("resume", "run.h5", status=1).stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["smaple"], "did you mean sample?"),
        (["sample", "m.stan", "--chain", "4"], "did you mean --chains?"),
        (["sample", "--sede=4"], "did you mean --seed?"),
        (["sample"], "MODEL is required"),
        (["sample", "m.stan", "data.csv"], "unexpected argument 'data.csv'"),
        (["sample", "m.stan", "--chains", "-4"], "--chains: '-4' is not a whole number"),
        (["sample", "m.stan", "--chains", "0"], "--chains is 0"),
        (["sample", "m.stan", "--ess", "many"], "--ess: 'many' is not a number"),
        (["sample", "m.stan", "--ess", "100", "--draws", "100"], "only one"),
        (["sample", "m.stan", "--sampler", "nuts"], "hmc"),
        (["sample", "m.stan", "--seed"], "--seed"),
        (["sample", "m.stan", "--init", "-1"], "--init is -1"),
        (["summary", "run.h5", "--threads", "0"], "--threads is 0"),
        (["gof", "run.h5", "--max-time", "0"], "--max-time is 0"),
        (["export", "run.h5"], "--output is required"),
        ([], "Usage"),
    ],
)
def test_bad_usage_is_named(lockstep, arguments, message):
    result = lockstep(*arguments, status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_a_missing_file_is_bad_input(lockstep):
    for command in ("sample", "resume", "summary"):
        assert "absent" in lockstep(command, "absent", status=1).stderr


def test_every_command_has_help_with_an_example_and_is_in_the_manual(lockstep):
    manual = (ROOT / "docs" / "command-line.md").read_text()
    commands = re.findall(r"^  (\w+)  ", lockstep("--help").stdout, re.MULTILINE)
    assert {"sample", "resume", "export"} <= set(commands)
    for command in commands:
        assert re.search(rf"Examples:\n  lockstep {command} ", lockstep(command, "--help").stdout)
        assert f"`lockstep {command}" in manual
    for option in set(re.findall(r"--[a-z-]+", lockstep("sample", "--help").stdout)):
        assert option in manual


def test_the_version_names_the_instruction_set(lockstep):
    assert re.fullmatch(r"lockstep \d+\.\d+\.\d+ \(.+\)\n", lockstep("--version").stdout)


def test_progress_is_a_bar_on_a_terminal(lockstep, tmp_path):
    controller, terminal = pty.openpty()
    command = lockstep.make_command_line(
        ["sample", *POLYNOMIAL, "--draws", 1e5, "--thin", 1000, "--threads", 1, "--no-output"]
    )
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        shown = ""
        try:
            while "acceptance" not in shown.partition("\rsampling")[2]:
                shown += os.read(controller, 4096).decode()
        finally:
            process.terminate()
    os.close(controller)
    assert re.search(r"\rsampling \[[#.]+\] \d+%, .* left, acceptance", shown)


def test_no_library_is_loaded_from_the_current_directory(lockstep, tmp_path):
    for name in ("libtbb.so.12", "libstdc++.so.6", "libm.so.6"):
        (tmp_path / name).write_text("not a library")
    assert lockstep("--version").stdout.startswith("lockstep")
