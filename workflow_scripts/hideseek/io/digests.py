"""Makes short fingerprints of values and code, for cache keys and to tell what has changed."""

import ast
import hashlib
import inspect
import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

DIGEST_LENGTH = 32
PACKAGE = Path(__file__).parents[1]
TEMPLATE_SUFFIXES = (".html", ".css", ".js")
# Only these statements are parsed: whole modules would add a third of a second to every run.
OUR_IMPORTS = re.compile(
    r"^ *(from hideseek[\w.]* import (?:\([^)]*\)|.*)|import hideseek.*)", re.MULTILINE
)


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def digest(*values: object) -> str:
    return digest_bytes(json.dumps(values, sort_keys=True).encode())


def code_digest(*modules: ModuleType) -> str:
    """Returns a digest that changes with what the modules do, but not with comments or layout."""
    return digest(*(ast.unparse(ast.parse(inspect.getsource(module))) for module in modules))


def digest_with_imports(*files: Path | str) -> str:
    """Returns a digest of Python files and of all our code that they use."""
    return digest(sorted(map(_file_digest, used_files(*files))))


def used_files(*files: Path | str) -> set[Path]:
    """Returns Python files, with the modules and templates of ours that they lead to.

    `running/` is left out, since nothing in it affects a result.
    """
    reached, waiting = set(), [Path(file) for file in files]
    while waiting:
        if (file := waiting.pop()) not in reached and PACKAGE / "running" not in file.parents:
            reached.add(file)
            waiting += _used_directly(file)
    return reached


@cache
def _file_digest(file: Path) -> str:
    return digest_bytes(file.read_bytes())


@cache
def _used_directly(file: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    code = file.read_text(encoding="utf-8")
    imports = ast.parse("\n".join(OUR_IMPORTS.findall(code)))
    paths = [PACKAGE.joinpath(*name.split(".")[1:]) for name in _imported_names(imports)]
    files = [each for path in paths for each in (path.with_suffix(".py"), path / "__init__.py")]
    if re.search(r"^(from|import) jinja2", code, re.MULTILINE):
        files += (each for each in file.parent.rglob("*") if each.suffix in TEMPLATE_SUFFIXES)
    return [each for each in files if each.is_file()]


def _imported_names(code: ast.AST) -> Iterator[str]:
    for node in ast.walk(code):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
