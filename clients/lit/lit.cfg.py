"""A lit configuration that runs sinter-opt wherever a RUN line says mlir-opt.

Copy it to the top of a folder of .mlir tests, or add this line to a lit.cfg.py that you have:

    lit_config.load_config(config, "/usr/share/sinterd/lit.cfg.py")

`--param sinter_opt=PATH` names the program; by default it is found on the PATH.
"""

import os
import shlex
import shutil
from typing import TYPE_CHECKING, Any

import lit.formats

if TYPE_CHECKING:  # lit provides both
    config: Any = None
    lit_config: Any = None

program = shutil.which(lit_config.params.get("sinter_opt", "sinter-opt"))
if not program:
    lit_config.fatal("cannot find sinter-opt; put it on the PATH, or give --param sinter_opt=PATH")

if not config.test_format:
    config.name = "mlir"
    config.test_format = lit.formats.ShTest()
    config.suffixes = {".mlir"}

name, command = r"(?<![\w./%-])mlir-opt(?![\w./-])", shlex.quote(os.path.abspath(program or ""))
# LLVM's `not` would take a daemon that is down for the expected failure. Only status 1 means that the input is bad.
expects_failure = """sh -c '"$@"; test $? = 1' not"""
# First in the list, so that they win over a suite's own substitution for mlir-opt.
config.substitutions[:0] = [(rf"(?<![\w./%-])not\s+{name}", f"{expects_failure} {command}"), (name, command)]

# lit hides most of the environment from tests.
config.environment.update(
    {key: value for key, value in os.environ.items() if key.startswith("SINTER_") or key.lower().endswith("_proxy")}
)
