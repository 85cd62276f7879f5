"""The pictures of a statement, which must travel with it into a workspace or a notebook."""

import mimetypes
import re
from base64 import b64encode
from pathlib import Path
from urllib.parse import unquote

from grader.messages import fault

_IMAGE = re.compile(r"""(!\[[^\]]*\]\(|<img\b[^>]*?\bsrc=["'])([^\s)"']+)""")


def figures(statement: Path) -> list[Path]:
    found = (_figure(statement, match[2]) for match in _IMAGE.finditer(read_prose(statement)))
    return [path for path in found if path]


def with_figures_inside(statement: Path) -> str:
    """Returns the Markdown with its pictures as data URLs. JupyterLab shows no SVG attachment."""

    def inlined(match: re.Match[str]) -> str:
        if not (path := _figure(statement, match[2])):
            return match[0]
        data = path.read_bytes()
        if path.suffix == ".svg":
            data = data.replace(b"\r\n", b"\n")  # The notebook must not depend on how git checked it out.
        return f"{match[1]}data:{mimetypes.guess_type(path.name)[0]};base64,{b64encode(data).decode()}"

    return _IMAGE.sub(inlined, read_prose(statement))


def read_prose(statement: Path) -> str:
    try:
        return statement.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        reason = error.strerror if isinstance(error, OSError) else str(error)
        raise fault("usage.statement-unreadable", file=str(statement), reason=reason) from None


def _figure(statement: Path, link: str) -> Path | None:
    """Returns the file that a link names, if it lies in the statement's folder."""
    if ":" in link:
        return None
    path = statement.parent / unquote(link)
    return path if path.resolve().is_relative_to(statement.parent.resolve()) and path.is_file() else None
