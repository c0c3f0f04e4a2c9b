"""Reports which verdicts file a run reads. The Snakefile imports this, so it imports little."""

from pathlib import Path


def describe_verdicts_file(file: str, setting: str, page_folder: str) -> str:
    """Also names any newer export beside the file or the page, such as `verdicts (1).csv`."""
    path = Path(file)
    if path.is_file():
        text, since = f"The verdicts are those in {path}.", path.stat().st_mtime
    else:
        text, since = f"No verdicts were read, since there is no {path}.", 0.0
    dates = {
        other: other.stat().st_mtime
        for folder in (path.parent, Path(page_folder))
        for other in folder.glob("[!.~]*")  # Spreadsheets' lock files start with these.
        if ("verdicts" in other.name.lower() or other.name.startswith(path.stem))
        and other.suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx", ".ods")
        and other.is_file()
    }
    newest = max(dates, key=dates.__getitem__, default=None)
    if newest is None or dates[newest] <= since:
        return text
    return (
        f"{text}\n{newest} is newer, and was NOT read. "
        f"To use it, save it as {path} or set {setting}=FILE."
    )
