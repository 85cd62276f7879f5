"""Stand-ins for the names and methods of Ascend C that the simulator lacks. Using one is `unsupported`."""

from typing import Any

from simulator.frontends.missing import MissingName


class Missing(MissingName):
    _key = "unsupported.asc-feature"


class PartlySupported:
    """A class that lacks some of the vendor's methods. `lacking` lists their names."""

    lacking = ""

    def __getattr__(self, name: str) -> Any:
        if name in self.lacking.split():
            return Missing(f"{type(self).__name__}.{name}")
        raise AttributeError(name, name=name, obj=self)
