"""Reading run files with h5py alone."""

import time

import h5py
import numpy as np


def draws_of(path):
    """Every dataset that has the axes (chain, draw), by its path."""
    with h5py.File(path) as file:
        groups = [file[name] for name in ("posterior", "sample_stats", "log_likelihood") if name in file]
        return {data.name: data[()] for group in groups for data in group.values() if data.ndim >= 2}


def length_of(draws):
    (length,) = {values.shape[1] for values in draws.values()}
    return length


def assert_prefix(part, whole):
    assert part.keys() == whole.keys()
    for name, values in part.items():
        assert np.array_equal(values, whole[name][:, : length_of(part)]), name


def assert_same(first, second):
    assert length_of(first) == length_of(second)
    assert_prefix(first, second)


def wait_for_draws(path, process, more_than=0):
    """Returns the draw count as soon as a running campaign has committed more than `more_than` draws."""
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        try:
            with h5py.File(path) as file:
                if (count := len(file["posterior/draw"])) > more_than:
                    return count
        except (OSError, KeyError):
            pass  # The file does not exist yet, or a commit is in progress.
        time.sleep(0.002)
    raise AssertionError(f"no draws were committed; the exit status is {process.poll()}")
