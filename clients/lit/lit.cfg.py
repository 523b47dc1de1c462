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

# First in the list, so that it wins over a suite's own substitution for mlir-opt.
config.substitutions.insert(0, (r"(?<![\w./%-])mlir-opt(?![\w./-])", shlex.quote(os.path.abspath(program or ""))))

# lit hides most of the environment from tests.
passed_on = ("SINTER_", "http_proxy", "https_proxy", "no_proxy")
config.environment.update({name: value for name, value in os.environ.items() if name.startswith(passed_on)})
