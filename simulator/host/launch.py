"""The released import path of the exception that a faulty launch raises."""

from simulator.frontends.host.launching import LaunchError

__all__ = ["LaunchError"]
