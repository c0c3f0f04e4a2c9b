"""Short fingerprints of values and of code, for cache keys and for telling what has changed."""

import ast
import hashlib
import inspect
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

DIGEST_LENGTH = 32
PACKAGE = Path(__file__).parents[1]


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def digest(*values: object) -> str:
    return digest_bytes(json.dumps(values, sort_keys=True).encode())


def code_digest(*modules: ModuleType) -> str:
    """Returns a digest that changes with what the modules do, but not with comments or layout."""
    return digest(*(ast.unparse(ast.parse(inspect.getsource(module))) for module in modules))


def digest_with_imports(*files: Path | str) -> str:
    """Returns a digest of Python files and of every module of ours that they lead to."""
    reached, waiting = set(), [Path(file) for file in files]
    while waiting:
        if (file := waiting.pop()) not in reached:
            reached.add(file)
            waiting += _imported_files(file)
    return digest(sorted(digest_bytes(file.read_bytes()) for file in reached))


def library_digest() -> str:
    return digest_with_imports(*PACKAGE.rglob("*.py"))


@cache
def _imported_files(file: Path) -> list[Path]:
    names = [name.split(".") for name in _imported_names(ast.parse(file.read_bytes()))]
    paths = [PACKAGE.joinpath(*parts) for top, *parts in names if top == PACKAGE.name]
    files = [each for path in paths for each in (path.with_suffix(".py"), path / "__init__.py")]
    return [each for each in files if each.is_file()]


def _imported_names(code: ast.AST) -> Iterator[str]:
    for node in ast.walk(code):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
