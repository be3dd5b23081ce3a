"""The benchmark workloads, through the command line, against their reference posteriors."""

import json
import math

import pytest
from conftest import WORKLOADS, workload

REFERENCE = json.loads((WORKLOADS / "reference.json").read_text())


@pytest.mark.parametrize("sampler", ["auto", "metropolis"])
@pytest.mark.parametrize("name", REFERENCE)
def test_the_means_and_standard_deviations_agree_with_the_reference(lockstep, name, sampler):
    run = lockstep.json("sample", *workload(name), "--sampler", sampler, "--seed", 1, "--no-output")
    for element, expected in REFERENCE[name].items():
        actual = run["variables"][element]
        error = math.hypot(actual["mcse_mean"], expected["mcse_mean"])
        assert actual["mean"] == pytest.approx(expected["mean"], abs=5.5 * error), element
        assert actual["sd"] == pytest.approx(expected["sd"], rel=0.1), element
    if sampler == "metropolis":
        assert 0.2 <= run["acceptance"] <= 0.5
