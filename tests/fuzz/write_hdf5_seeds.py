"""write_hdf5_seeds.py DIRECTORY: writes small HDF5 files with each layout and attribute that the reader handles."""

import sys
from pathlib import Path

import h5py
import numpy as np

for version in ("earliest", "v110"):
    with h5py.File(Path(sys.argv[1]) / f"{version}.h5", "w", libver=(version, "v110")) as file:
        file["N"] = 3
        file["t.1"] = h5py.SoftLink("/flags")
        file["flags"] = np.array([True, False])
        file.create_dataset("X", data=np.arange(12.0).reshape(3, 4), chunks=(2, 2), compression="gzip", shuffle=True)
        file.create_dataset("x", data=np.arange(3, dtype=">f4"), chunks=(2,), maxshape=(None,), fillvalue=9)
        file["x"].attrs["MATLAB_class"] = np.bytes_("single")
        file["y"] = np.array([1, 2, 3], dtype="i2")
        file["y"].attrs.update(scale_factor=0.5, _FillValue=np.int16(-1), valid_range=[0, 9], _Unsigned="true")
