"""HDF5 and netCDF files as data and as runs: conventions, damage, and references to other files."""

import shutil

import h5py
import netCDF4
import numpy as np
import pytest
from conftest import ROOT

FIXTURES = ROOT / "tests" / "python" / "fixtures"
# The messages that reject each way of storing a dataset outside its file.
INDIRECTIONS = {
    "external_storage": "has external storage",
    "external_link": "external link",
    "soft_link_to_external_link": "external link",
    "virtual": "is a virtual dataset",
    "unlimited_virtual": "is a virtual dataset",
    "filter_plugin": "needs the filter plugin",
}


def print_data(lockstep, directory, declarations, *data_arguments, **options):
    """Runs a program that prints its variable y to the standard error."""
    program = f"data {{ {declarations} }} transformed data {{ print(y); }} parameters {{ real mu; }} model {{}}"
    (directory / "print.stan").write_text(program)
    (directory / "point.json").write_text('{"mu": 0}')
    return lockstep("density", "print.stan", "--at", "point.json", "--data", *data_arguments, **options).stderr


def replace_with_indirection(path, dataset_path, kind):
    """Moves a dataset's values to another file, and returns that file's path."""
    other = path.with_name("other.bin")
    with h5py.File(path, "a") as file:
        values = file[dataset_path][()]
        del file[dataset_path]
        if kind == "external_storage":
            other.write_bytes(values.tobytes())
            file.create_dataset(dataset_path, values.shape, values.dtype, external=[(other, 0, h5py.h5f.UNLIMITED)])
            return other
        with h5py.File(other, "w") as other_file:
            other_file["values"] = values
        if kind == "external_link":
            file[dataset_path] = h5py.ExternalLink(other, "values")
        elif kind == "soft_link_to_external_link":
            file["elsewhere"] = h5py.ExternalLink(other, "/")
            file[dataset_path] = h5py.SoftLink("/elsewhere/values")
        elif kind == "filter_plugin":
            file.create_dataset(dataset_path, data=values, compression="lzf")
        else:
            is_unlimited = kind == "unlimited_virtual"
            max_shape = (None, *values.shape[1:]) if is_unlimited else None
            rows = slice(0, h5py.h5s.UNLIMITED if is_unlimited else None)
            layout = h5py.VirtualLayout(values.shape, values.dtype, max_shape)
            layout[rows] = h5py.VirtualSource(other, "values", values.shape, maxshape=max_shape)[rows]
            file.create_virtual_dataset(dataset_path, layout)
    return other


def write_posterior(path, **variables):
    with h5py.File(path, "w") as file:
        for name, values in variables.items():
            file[f"posterior/{name}"] = values
    return path


@pytest.mark.parametrize("kind", INDIRECTIONS)
@pytest.mark.parametrize("dataset_path", ["posterior/mu", "lockstep/checkpoint_0", "observed_data/y", "tuning/beta"])
def test_a_run_file_cannot_refer_to_another_file(lockstep, tmp_path, dataset_path, kind):
    path = tmp_path / "run.h5"
    shutil.copy(FIXTURES / "version-1.h5", path)
    other = replace_with_indirection(path, dataset_path, kind)
    before = (path.read_bytes(), other.read_bytes())
    for arguments in (
        ["resume", path, "--draws", 60],
        ["export", path, "-o", "draws.csv"],
        ["update", path, "--data", FIXTURES / "everything.json", "-o", "next.h5"],
    ):
        message = lockstep(*arguments, status=1).stderr
        assert INDIRECTIONS[kind] in message
        assert dataset_path.split("/")[1] in message
    assert (path.read_bytes(), other.read_bytes()) == before
    assert sorted(entry.name for entry in tmp_path.iterdir()) == ["other.bin", "run.h5"]


@pytest.mark.parametrize("kind", INDIRECTIONS)
def test_arviz_and_data_files_cannot_refer_to_another_file(lockstep, tmp_path, kind):
    path = write_posterior(tmp_path / "arviz.nc", a=np.ones((2, 50)), b=np.ones((2, 50)))
    replace_with_indirection(path, "posterior/b", kind)
    assert INDIRECTIONS[kind] in lockstep("summary", path, status=1).stderr

    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["x"], file["y"] = [1.0, 2.0], [3.0, 4.0]
    replace_with_indirection(tmp_path / "data.h5", "x", kind)
    assert INDIRECTIONS[kind] in print_data(lockstep, tmp_path, "vector[2] x; vector[2] y;", "data.h5", status=1)
    assert "[3,4]" in print_data(lockstep, tmp_path, "vector[2] y;", "data.h5")


@pytest.mark.parametrize("group", ["posterior", "sample_stats", "lockstep"])
def test_a_group_cannot_be_an_external_link(lockstep, tmp_path, group):
    shutil.copy(FIXTURES / "version-1.h5", tmp_path / "other.h5")
    with h5py.File(write_posterior(tmp_path / "run.h5", a=np.ones((4, 50))), "a") as file:
        file.pop(group, None)
        file[group] = h5py.ExternalLink("other.h5", group)
    assert f"'{group}' is behind an external link" in lockstep("summary", "run.h5", status=1).stderr


def test_soft_links_within_a_file_are_followed(lockstep, tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["raw/values"] = [3.0, 4.0]
        file["y"], file["x"] = h5py.SoftLink("raw/values"), h5py.SoftLink("x")
    assert "[3,4]" in print_data(lockstep, tmp_path, "vector[2] y;", "data.h5")
    assert "cycle" in print_data(lockstep, tmp_path, "real x; vector[2] y;", "data.h5", status=1)


@pytest.mark.parametrize("shape", [(4, 100, 0), (4, 0), (0, 100), (4, 100, 3, 0), (100,)])
def test_a_posterior_without_draws_is_rejected(lockstep, tmp_path, shape):
    write_posterior(tmp_path / "empty.nc", a=np.zeros(shape))
    for arguments in (["summary"], ["report", "-o", "report.html"], ["export", "-o", "draws.csv"]):
        assert "holds no draws" in lockstep(arguments[0], "empty.nc", *arguments[1:], status=1).stderr


def test_a_posterior_with_inconsistent_or_unwritten_draws_is_rejected(lockstep, tmp_path):
    write_posterior(tmp_path / "short.nc", a=np.ones((4, 100)), b=np.ones((4, 60)))
    write_posterior(tmp_path / "transposed.nc", a=np.ones((100, 4)), chain=range(4), draw=range(100))
    for name in ("short.nc", "transposed.nc"):
        assert "(chain, draw) = (4, 100)" in lockstep("summary", name, status=1).stderr
    for shape, chunks in [((4, 2**40), (1, 64)), ((4, 100), None), ((4, 100, 2**40), (1, 1, 64))]:
        with h5py.File(tmp_path / "sparse.nc", "w") as file:
            file.create_dataset("posterior/a", shape, float, chunks=chunks)
        message = lockstep("summary", "sparse.nc", status=1).stderr
        assert "never written" in message or "too large" in message


def test_an_empty_variable_beside_others_is_ignored(lockstep, tmp_path):
    write_posterior(tmp_path / "run.nc", a=np.zeros((4, 500, 0)), b=np.random.default_rng(1).normal(size=(4, 500)))
    summary = lockstep.json("summary", "run.nc")
    assert (summary["draws"], list(summary["variables"])) == (500, ["b"])


def test_a_latin_1_variable_name_gives_valid_json(lockstep, tmp_path):
    with h5py.File(tmp_path / "run.nc", "w") as file:
        file.create_group("posterior")[b"\xb5"] = np.random.default_rng(1).normal(size=(4, 500))
    assert len(lockstep.json("summary", "run.nc")["variables"]) == 1


@pytest.mark.parametrize("file_options", [{"libver": ("v110", "v110")}, {"userblock_size": 512}])
def test_a_run_with_another_superblock_is_read_but_not_resumed(lockstep, tmp_path, file_options):
    with h5py.File(FIXTURES / "version-1.h5") as source, h5py.File(tmp_path / "run.h5", "w", **file_options) as copy:
        for name in source:
            source.copy(name, copy)
    before = (tmp_path / "run.h5").read_bytes()
    expected = lockstep.json("summary", FIXTURES / "version-1.h5", status=(0, 3))
    assert lockstep.json("summary", "run.h5", status=(0, 3))["variables"] == expected["variables"]
    assert "repacked" in lockstep("resume", "run.h5", "--draws", 60, status=1).stderr
    assert (tmp_path / "run.h5").read_bytes() == before


def write_netcdf(path, dtype, stored, fill_value=None, **attributes):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("N", 3)
        variable = file.createVariable("y", dtype, ("N",), fill_value=fill_value)
        variable.set_auto_maskandscale(False)
        variable.setncatts(attributes)
        variable[: len(stored)] = stored


@pytest.mark.parametrize(
    ("dtype", "stored", "attributes", "expected"),
    [
        ("i2", [2, 4, -6], {"scale_factor": 0.25, "add_offset": 10.0, "fill_value": -1}, "[10.5,11,8.5]"),
        ("i2", [2, 4, -6], {"scale_factor": np.float32(0.5)}, "[1,2,-3]"),
        ("f8", [2, 4, -6], {"add_offset": 1.0, "fill_value": np.nan}, "[3,5,-5]"),
        ("i1", [1, -1, -128], {"_Unsigned": "true"}, "[1,255,128]"),
    ],
)
def test_packed_netcdf_data_are_unpacked(lockstep, tmp_path, dtype, stored, attributes, expected):
    write_netcdf(tmp_path / "data.nc", dtype, stored, **attributes)
    assert expected in print_data(lockstep, tmp_path, "int N; vector[N] y;", "data.nc")


@pytest.mark.parametrize(
    ("dtype", "stored", "attributes"),
    [
        ("i2", [1, 2, -999], {"fill_value": -999, "scale_factor": 0.1}),
        ("f8", [1, 2, np.nan], {"fill_value": np.nan}),
        ("f4", [1, 2, 1e20], {"missing_value": 1e20}),
        ("i4", [1, 2, -8], {"missing_value": [-9, -8]}),
        ("f8", [1, 2, 101], {"valid_range": [0.0, 100.0]}),
        ("f4", [1, 2], {}),
        ("i4", [1, 2], {}),
        ("i8", [1, 2], {}),
    ],
)
def test_a_missing_netcdf_value_is_reported(lockstep, tmp_path, dtype, stored, attributes):
    write_netcdf(tmp_path / "data.nc", dtype, stored, **attributes)
    assert "data.nc, y[3]: the value is missing" in print_data(lockstep, tmp_path, "vector[3] y;", "data.nc", status=1)


@pytest.mark.parametrize("size", [512, 2048, 2**17])
def test_data_may_follow_a_user_block(lockstep, tmp_path, size):
    with h5py.File(tmp_path / "data.h5", "w", userblock_size=size) as file:
        file["y"] = [3.0, 4.0]
    with open(tmp_path / "data.h5", "r+b") as file:
        file.write(b"x,y\n1,2\n")
    assert "[3,4]" in print_data(lockstep, tmp_path, "vector[2] y;", "data.h5")


def test_a_chunk_that_is_too_short_is_reported(lockstep, tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file.create_dataset("y", (4,), float, chunks=(4,)).id.write_direct_chunk((0,), bytes(8))
    assert "stored size does not match" in print_data(lockstep, tmp_path, "vector[4] y;", "data.h5", status=1)


def test_matlab_arrays_are_column_major(lockstep, tmp_path):
    with h5py.File(tmp_path / "data.mat", "w", userblock_size=512) as file:
        file["N"], file["y"] = [[2.0]], np.array([[1.0, 2.0], [3.0, 4.0]]).T
        for dataset in file.values():
            dataset.attrs["MATLAB_class"] = np.bytes_("double")
    assert "[[1,2],[3,4]]" in print_data(lockstep, tmp_path, "int N; array[N, N] real y;", "data.mat")


def test_a_large_dataset_is_not_loaded_unless_it_is_declared_with_its_shape(lockstep, tmp_path):
    with h5py.File(tmp_path / "data.h5", "w") as file:
        file["y"] = [3.0, 4.0]
        file.create_dataset("image", (15000, 15000), float, chunks=(100, 100))
    launcher = ["prlimit", f"--data={2**30}"]
    assert "[3,4]" in print_data(lockstep, tmp_path, "vector[2] y;", "data.h5", "--data", "data.h5", launcher=launcher)
    message = print_data(lockstep, tmp_path, "vector[2] y; vector[2] image;", "data.h5", status=1, launcher=launcher)
    assert "found 15000 x 15000 values" in message
