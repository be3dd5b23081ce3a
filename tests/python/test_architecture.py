"""The build's check of dependencies between components, and the rules that all of engine/ follows."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def check_includes(include_root, directive, used_components="", libraries=""):
    for component in ("mcmc", "io/data", "io/data_extra"):
        (include_root / component).mkdir(parents=True)
        (include_root / component / "api.hpp").touch()
    (include_root / "mcmc" / "kernel.cpp").write_text(f"#include {directive}\n")
    definitions = {
        "INCLUDE_ROOT": include_root,
        "COMPONENT_DIRECTORY": include_root / "mcmc",
        "USED_DIRECTORIES": used_components and include_root / used_components,
        "LIBRARIES": libraries,
    }
    command = ["cmake", *(f"-D{name}={value}" for name, value in definitions.items())]
    return subprocess.run([*command, "-P", ROOT / "cmake" / "check_includes.cmake"], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("directive", "used_components", "libraries"),
    [
        ('"mcmc/api.hpp"', "", ""),
        ("<sys/stat.h>", "", ""),
        ('"io/data/api.hpp"', "io/data", ""),
        ("<tbb/parallel_for.h>", "", "Eigen3::Eigen;TBB::tbb"),
    ],
)
def test_declared_dependency_is_accepted(tmp_path, directive, used_components, libraries):
    result = check_includes(tmp_path, directive, used_components, libraries)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("directive", "used_components", "libraries"),
    [
        ('"io/data/api.hpp"', "", ""),
        ("<io/data/api.hpp>", "", ""),
        ('"../io/data/api.hpp"', "", ""),
        ('"io/data_extra/api.hpp"', "io/data", ""),
        ("<tbb/parallel_for.h>", "io/data", "Eigen3::Eigen"),
    ],
)
def test_undeclared_dependency_fails_the_build(tmp_path, directive, used_components, libraries):
    result = check_includes(tmp_path, directive, used_components, libraries)
    assert result.returncode != 0
    assert "Undeclared dependency" in result.stderr
    assert directive[1:-1] in result.stderr


def find_engine_files(pattern):
    sources = sorted((ROOT / "engine").rglob("*.[ch]pp"))
    assert sources
    return [str(path.relative_to(ROOT / "engine")) for path in sources if re.search(pattern, path.read_text())]


def test_no_engine_string_names_a_flag():
    flags = {
        flag
        for path in (ROOT / "apps" / "cli").rglob("*.cpp")
        for flag in re.findall(r'[",](--[a-z][a-z-]+)"', path.read_text())
    }
    assert {"--ess", "--force", "--target-acceptance"} <= flags
    assert find_engine_files(rf'"[^"\n]*(?:{"|".join(flags)})\b') == []


@pytest.mark.parametrize(("library", "component"), [("tbb", "parallel"), ("llvm(-c)?", "backend")])
def test_library_has_one_owner(library, component):
    assert {Path(path).parts[0] for path in find_engine_files(f"#include <{library}/")} == {component}
