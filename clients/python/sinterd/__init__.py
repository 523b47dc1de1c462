"""A client for sinterd. `sinterd.cluster` spreads one product over many daemons."""

from .client import Client
from .errors import Diagnostic, InputNote, SinterError, Unreachable
from .progress import Progress
from .values import Optimized, RunResult, Tensor

__all__ = [
    "Client",
    "Diagnostic",
    "InputNote",
    "Optimized",
    "Progress",
    "RunResult",
    "SinterError",
    "Tensor",
    "Unreachable",
]
