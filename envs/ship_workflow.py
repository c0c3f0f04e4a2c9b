"""Build hook: put the workflow's files inside the wheel, where `hideseek` looks for them."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

STAGES = ["creatures", "demo", "downloads", "locate", "search", "spyc"]
WORKFLOW_FILES = [
    "Snakefile",
    "config.yaml",
    "rules/**/*.smk",
    *(f"workflow_scripts/{stage}/*.py" for stage in STAGES),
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
                build_data["force_include"][path] = f"hideseek/workflow/{path.relative_to(root)}"
