"""Unpacks a checkout of posteriordb into NAME.stan and NAME.json for each posterior."""

import argparse
import json
import shutil
import sys
import zipfile
from pathlib import Path


def unzip(archive: Path, destination: Path) -> None:
    with zipfile.ZipFile(archive) as files:
        destination.write_bytes(files.read(archive.stem))


def unpack(checkout: Path, directory: Path) -> list[str]:
    """Returns the names of the posteriors. Those with reference draws also get NAME.draws.json."""
    database = checkout / "posterior_database"
    directory.mkdir(parents=True, exist_ok=True)
    names = []
    for description in sorted((database / "posteriors").glob("*.json")):
        name = description.stem
        posterior = json.loads(description.read_text())
        data = database / "data/data" / f"{posterior['data_name']}.json.zip"
        if not data.exists():
            print(f"{name}: the checkout lacks {data.name}", file=sys.stderr)
            continue
        names.append(name)
        if (directory / f"{name}.stan").exists():
            continue
        unzip(data, directory / f"{name}.json")
        draws = database / "reference_posteriors/draws/draws" / f"{posterior['reference_posterior_name']}.json.zip"
        if draws.exists():
            unzip(draws, directory / f"{name}.draws.json")
        shutil.copyfile(database / "models/stan" / f"{posterior['model_name']}.stan", directory / f"{name}.stan")
    return names


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("directory", type=Path)
    arguments = parser.parse_args()
    print(len(unpack(arguments.checkout, arguments.directory)), "posteriors")
