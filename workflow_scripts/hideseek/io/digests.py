"""Hashes values and source code, for cache keys and to detect changes."""

import hashlib
import json
import re
from functools import cache
from pathlib import Path

DIGEST_LENGTH = 32
PACKAGE = Path(__file__).parents[1]
TEMPLATE_SUFFIXES = (".html", ".css", ".js")
# These modules affect no result, so they are left out of a code digest.
PLUMBING = re.compile(r"running/.*|errors\.py|io/(cache|digests|outputs|parallel|terminal)\.py")

# Regular expressions, because parsing every module would add half a second to each run.
STRING = r"""(?P<quote>"{3}|'{3}|"|')(?:\\.|[^\\])*?(?P=quote)"""
DOCSTRING = r'(?:\A|(?<=:)(?: *#[^\n]*)?\n *)"{3}(?:\\.|[^\\])*?"{3}'
PROSE = re.compile(rf"{DOCSTRING}|(?P<string>{STRING})|\s*#[^\n]*|\n(?=\n)", re.DOTALL)
OUR_IMPORTS = re.compile(
    r"^ *(?:from|import) hideseek([\w.]*)(?: import (\([^)]*\)|.*))?", re.MULTILINE
)


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def digest(*values: object) -> str:
    return digest_bytes(json.dumps(values, sort_keys=True).encode())


def code_digest(*files: Path | str) -> str:
    """Hashes Python files and all our code that they import, without comments and docstrings."""
    return digest(sorted(digest_bytes(_code(file).encode()) for file in used_files(*files)))


def used_files(*files: Path | str) -> set[Path]:
    """Returns the files, and the modules and templates of ours that they use, recursively."""
    reached, waiting = set(), [Path(file) for file in files]
    while waiting:
        if (file := waiting.pop()) not in reached:
            reached.add(file)
            waiting += _used_directly(file)
    return reached


def without_prose(code: str) -> str:
    """Removes comments, docstrings and blank lines from Python code."""
    return PROSE.sub(lambda found: found["string"] or "", code).strip()


@cache
def _code(file: Path) -> str:
    text = file.read_text(encoding="utf-8")
    return without_prose(text) if file.suffix == ".py" else text


@cache
def _used_directly(file: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    paths = [
        "/".join(f"{module}.{name}".split(".")[1:]).rstrip("/")
        for module, names in OUR_IMPORTS.findall(_code(file))
        for name in ["", *re.findall(r"\w+", names)]  # An imported name may be a module.
    ]
    modules = [module for path in paths if path for module in (f"{path}.py", f"{path}/__init__.py")]
    files = [PACKAGE / module for module in modules if not PLUMBING.fullmatch(module)]
    if re.search(r"^(from|import) jinja2", _code(file), re.MULTILINE):
        files += (each for each in file.parent.rglob("*") if each.suffix in TEMPLATE_SUFFIXES)
    return [each for each in files if each.is_file()]
