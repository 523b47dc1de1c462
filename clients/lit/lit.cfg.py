"""A lit configuration that runs sinter-opt wherever a RUN line says mlir-opt or mlir-opt-22.

Copy it to the top of a folder of .mlir tests, or add this line to a lit.cfg.py that you have:

    lit_config.load_config(config, "/usr/share/sinterd/lit.cfg.py")

`--param sinter_opt=PATH` names the program; by default it is found on the PATH.
`--param sinter_tools=team-opt,...` sends those tools' runs to the daemon's engines of the same names; WORD=ENGINE
where the RUN lines' word is another.
"""

import os
import re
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

sinter_opt = shlex.quote(os.path.abspath(program or ""))
commands = {"mlir-opt": sinter_opt, "mlir-opt-22": sinter_opt}
# Only a daemon has a team's tools. Without one, the suite runs its own copies.
for entry in lit_config.params.get("sinter_tools", "").split(",") if os.environ.get("SINTER_URL") else []:
    word, _, engine = entry.strip().partition("=")
    engine = engine or word
    if word:
        # In two quoted parts, so that the suite's own substitution for the tool does not find its name here.
        commands[word] = f"{sinter_opt} '--engine={engine[:1]}''{engine[1:]}'"

# LLVM's `not` would take a daemon that is down for the expected failure. Only status 1 means that the input is bad.
expects_failure = """sh -c '"$@"; test $? = 1' not"""
for word, command in commands.items():
    name = rf"(?<![\w./%=-]){re.escape(word)}(?![\w./-])"
    # First in the list, so that they win over the suite's own.
    config.substitutions[:0] = [(rf"(?<![\w./%-])not\s+{name}", f"{expects_failure} {command}"), (name, command)]

# lit hides most of the environment from tests.
config.environment.update(
    {key: value for key, value in os.environ.items() if key.startswith("SINTER_") or key.lower().endswith("_proxy")}
)
