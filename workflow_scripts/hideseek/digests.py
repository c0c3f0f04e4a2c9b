"""Short fingerprints, for cache keys and for telling Snakemake that something changed."""

import ast
import hashlib
import inspect
import json
from pathlib import Path
from types import ModuleType

DIGEST_LENGTH = 32


def digest_bytes(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]


def digest(*values: object) -> str:
    return digest_bytes(json.dumps(values, sort_keys=True).encode())


def code_digest(*modules: ModuleType) -> str:
    """Changes with what the modules do, and not with their comments or layout."""
    return digest(*(ast.unparse(ast.parse(inspect.getsource(module))) for module in modules))


def library_digest(*packages: str) -> str:
    """Of the shared modules and the named subpackages: Snakemake does not follow imports."""
    root = Path(__file__).parent
    files = [file for package in (".", *packages) for file in sorted((root / package).iterdir())]
    code = [file for file in files if file.suffix in (".py", ".html", ".css", ".js")]
    return digest_bytes(b"".join(file.read_bytes() for file in code))
