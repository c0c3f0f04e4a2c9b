"""Snakemake starts each job with Python's path unquoted, which fails under 'My Projects'."""

from snakemake.script import PythonScript, ScriptBase


def quote_pythons_path() -> None:
    def execute(script: PythonScript, command: str, **values: object) -> object:
        return ScriptBase._execute_cmd(
            script, command.replace("{py_exec}", "{py_exec:q}"), **values
        )

    PythonScript._execute_cmd = execute
