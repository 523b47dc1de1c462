"""Puts libsinter into the package, which makes the wheel one for this platform and any Python 3."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py

try:
    from setuptools.command.bdist_wheel import bdist_wheel
except ImportError:  # before setuptools 70.1
    from wheel.bdist_wheel import bdist_wheel

PROJECT = Path(__file__).absolute().parent.parent.parent


def make_library(version: str) -> Path:
    target = f"build/libsinter.so.{version}"
    if not (PROJECT / "clients/library").is_dir():
        raise FileNotFoundError("the project's C sources were not beside clients/python")
    done = subprocess.run(["make", f"-j{os.cpu_count()}", target], cwd=PROJECT, stderr=subprocess.PIPE, text=True)
    if done.returncode != 0:
        raise OSError(
            f"make failed; deploy/install-dependencies.sh build installs what it needs\n{done.stderr[-2000:]}"
        )
    return PROJECT / target


class BuildWithLibrary(build_py):  # type: ignore[misc]
    """Where the library cannot be built, the package is still a whole client, and keeps the reason to tell."""

    def run(self) -> None:
        super().run()
        package = Path(self.build_lib, "sinterd")
        package.mkdir(parents=True, exist_ok=True)  # an editable install has none, and uses the clone's build
        library, reason = package / "libsinter.so.0", package / "libsinter.missing"
        library.unlink(missing_ok=True)
        reason.unlink(missing_ok=True)
        if given := os.environ.get("SINTER_LIBRARY"):
            shutil.copy(given, library)
            return
        try:
            shutil.copy(make_library(self.distribution.get_version()), library)
        except OSError as error:
            print(f"warning: installing without libsinter: {error}", file=sys.stderr)
            reason.write_text(str(error))


class PlatformDistribution(Distribution):  # type: ignore[misc]
    def has_ext_modules(self) -> bool:
        return True


class PlatformWheel(bdist_wheel):  # type: ignore[misc]
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(distclass=PlatformDistribution, cmdclass={"build_py": BuildWithLibrary, "bdist_wheel": PlatformWheel})
