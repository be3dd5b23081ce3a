"""What the command line reports about how it read the data."""

import pytest

BERNOULLI = """
data { int<lower=0> N; array[N] int<lower=0, upper=1> y; }
parameters { real<lower=0, upper=1> theta; }
model { y ~ bernoulli(theta); }
"""


@pytest.fixture(autouse=True)
def write_program(tmp_path):
    (tmp_path / "model.stan").write_text(BERNOULLI)


def test_an_r_dump_gives_the_posterior(lockstep, tmp_path):
    (tmp_path / "trials.data.R").write_text("N <- 8\ny <- c(1, 1, 1, 0, 1, 1,\n1, 1)\n")
    theta = lockstep.json("sample", "model.stan", "--data", "trials.data.R", "--seed", 1)["variables"]["theta"]
    assert theta["mean"] == pytest.approx(8 / 10, abs=0.01)


def test_inferred_sizes_and_skipped_rows_are_printed(lockstep, tmp_path):
    commands = (["sample", "model.stan", "-o", "run.h5"], ["update", "run.h5"], ["mode", "model.stan"])
    for row_count, arguments in enumerate(commands, start=2):
        (tmp_path / "trials.csv").write_text("x,y\n1,1\n,\n" + "3,0\n" * (row_count - 1))
        messages = lockstep(*arguments, "--data", "trials.csv", "--seed", 1).stderr
        assert f"Inferred N = {row_count} from the rows of trials.csv." in messages
        assert "trials.csv: skipped 1 empty row (row 3)." in messages


def test_an_undeclared_setting_is_rejected_by_update(lockstep, tmp_path):
    (tmp_path / "trials.csv").write_text("y\n1\n0\n")
    lockstep("sample", "model.stan", "--data", "trials.csv", "--seed", 1, "-o", "run.h5")
    for setting, expected in [("n=2", "did you mean 'N'?"), ("theta=0.5", "is a parameter")]:
        assert expected in lockstep("update", "run.h5", "--data", "trials.csv", "--set", setting, status=2).stderr
