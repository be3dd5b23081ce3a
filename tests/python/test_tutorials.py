"""Runs the tutorials' commands as they are printed, and checks the results that the text states."""

import os
import re
import shutil
import subprocess

import pytest
from conftest import ROOT


def run_tutorial(lockstep, name):
    """Runs each `sh` block. A plain block quotes output of the previous one."""
    shutil.copytree(ROOT / "apps" / "examples", lockstep.directory, dirs_exist_ok=True)
    environment = {**os.environ, "PATH": f"{lockstep.program.parent}:{os.environ['PATH']}"}
    output = ""
    for language, block in re.findall(r"```(\w*)\n(.*?)```", (ROOT / "docs" / name).read_text(), re.DOTALL):
        if language == "sh":
            seeded = re.sub(r"lockstep (sample|update)", r"\g<0> --seed 1", block)
            result = subprocess.run(
                ["bash", "-ec", seeded], cwd=lockstep.directory, env=environment, capture_output=True, text=True
            )
            assert result.returncode == 0, result.stderr
            output = result.stdout
        else:
            assert block.strip() in output


def get_variable(lockstep, run, name, *options):
    return lockstep.json("summary", run, *options)["variables"][name]


def test_polynomial(lockstep):
    run_tutorial(lockstep, "tutorial-polynomial.md")
    variances = [get_variable(lockstep, f"order{k}.h5", "sigma2")["mean"] for k in range(5)]
    assert variances == pytest.approx([0.112, 0.117, 0.068, 0.0066, 0.0068], rel=0.025)
    assert "order3.h5 is strongly preferred" in (lockstep.directory / "orders.html").read_text()
    assert get_variable(lockstep, "more4.h5", "sigma2")["mean"] == pytest.approx(0.0102, abs=1e-4)
    assert lockstep.json("evidence", "order4.h5")["log_evidence"] is None
    assert "different observations" in lockstep("compare", "order4.h5", "more4.h5", status=1).stderr


def test_a_model_without_parameters_can_be_compared_and_reported(lockstep):
    (lockstep.directory / "null.stan").write_text("data { int n; } model { n ~ poisson(3); }")
    (lockstep.directory / "more.stan").write_text(
        "data { int n; } parameters { real<lower=0> s; } model { s ~ exponential(1); n ~ poisson(3 + s); }"
    )
    for name in ("null", "more"):
        lockstep("sample", f"{name}.stan", "--set", "n=0", "-o", f"{name}.h5")
    assert lockstep.json("compare", "null.h5", "more.h5")["models"][0]["probability"] == pytest.approx(2 / 3, abs=0.005)
    lockstep("report", "null.h5", "more.h5", "-o", "report.html")


def test_peak_search(lockstep):
    run_tutorial(lockstep, "tutorial-peak-search.md")
    background, peak = lockstep.json("compare", "background.h5", "peak.h5")["models"]
    assert background["log_bayes_factor"] == pytest.approx(-36.8, abs=0.05)
    assert peak["p_value_corrected"] == pytest.approx(0.35, abs=0.05)
    assert get_variable(lockstep, "peak.h5", "signal")["mean"] == pytest.approx(123, abs=1)
    signal = get_variable(lockstep, "flat-peak.h5", "signal", "--level", 0.95)
    assert signal["upper_limit"] == pytest.approx(47.5, abs=1.5)
    assert signal["smallest"][0][0] == 0
    assert len(get_variable(lockstep, "flat-peak.h5", "mass", "--level", 0.95)["smallest"]) > 1
