"""Where the tests find the project and the build under test."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("SINTER_BUILD", "build")
EXAMPLES = ROOT / "tests" / "examples"
