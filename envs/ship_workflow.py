"""Build hook: puts the workflow's files inside the wheel, where `hideseek` looks for them."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

WORKFLOW_FILES = [
    "Snakefile",
    "config.yaml",
    "rules/**/*.smk",
    "workflow_scripts/*/*.py",
    "envs/environment.yaml",
    "profiles/*/*.yaml",
]


class ShipWorkflow(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # The checkout's own files are used.
            return
        root = Path(self.root)
        for pattern in WORKFLOW_FILES:
            for path in root.glob(pattern):
                if not path.with_name("__init__.py").exists():  # Packages are shipped already.
                    name = f"hideseek/workflow/{path.relative_to(root)}"
                    build_data["force_include"][path] = name
