"""Where the bundled challenges, solutions and notebooks are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries them inside the package; a checkout has them at its top.
CONTENT = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parent


def translated(path: Path, language: str) -> Path:
    """Returns a file's translation, such as `hints.zh.toml`, or the file itself if it has none."""
    translation = path.with_suffix(f".{language}{path.suffix}")
    return translation if translation.is_file() else path
