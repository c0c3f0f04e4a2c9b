"""The Snakemake logger plugin that shows hideseek's console. profiles/default turns it on."""

import logging

from snakemake_interface_logger_plugins.base import LogHandlerBase


class LogHandler(LogHandlerBase):
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        # Here, because Snakemake imports every installed plugin for every workflow.
        from hideseek.console.display import Console

        self._console = Console() if self.writes_to_stream else None

    @property
    def writes_to_stream(self) -> bool:
        """Leaves the terminal to Snakemake if a flag asks for its own account, or for silence."""
        flags = ("dryrun", "verbose", "printshellcmds", "debug_dag", "show_failed_logs", "quiet")
        return not any(getattr(self.common_settings, flag) for flag in flags)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            if self._console:
                self._console.handle(record, self.format(record))
        except Exception:  # It would end the thread that delivers all later records.
            self.handleError(record)

    def close(self) -> None:
        if self._console:
            self._console.close()
        self._console = None  # Both Snakemake and Python close a handler.
        super().close()
