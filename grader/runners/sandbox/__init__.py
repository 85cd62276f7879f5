"""Confines the child with features that only Linux has. `docs/sandbox.md` gives the threat model.

This side is importable everywhere. `server` and `confinement` run in other processes, on Linux alone.
"""

from grader.runners.sandbox.client import Sandbox, unsandboxed_launch, why_unavailable

__all__ = ["Sandbox", "unsandboxed_launch", "why_unavailable"]
