"""The one seam to what only Linux has. `docs/sandbox.md` gives the threat model.

This side is importable everywhere. `server` and `confinement` run in other processes, on Linux alone.
"""

from grader.runners.sandbox.client import Sandbox, bare_launch, why_unavailable

__all__ = ["Sandbox", "bare_launch", "why_unavailable"]
