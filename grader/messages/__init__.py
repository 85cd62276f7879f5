"""The grader's own words, in one folder of TOML files per language.

Importing this adds them to the simulator's catalogue. So the grader takes `catalogue` and `fault` from here.
"""

from pathlib import Path

from simulator.errors import fault
from simulator.messages import Catalogue, add_folder, catalogue, languages

__all__ = ["Catalogue", "catalogue", "fault", "languages"]

add_folder(Path(__file__).parent)
