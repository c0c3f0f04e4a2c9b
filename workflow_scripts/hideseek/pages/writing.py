"""Renders a page's Jinja template, with every value HTML-escaped."""

import base64
import io
from pathlib import Path

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image

from hideseek.io.files import replacing


def write_page(template: str, path: Path, **values: object) -> None:
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    with replacing(path) as draft:
        # A path may hold bytes that are not UTF-8.
        draft.write_text(templates.get_template(template).render(values), "utf-8", "replace")


def embedded(image: Image.Image, kind: str = "png") -> str:
    """Returns the picture as a data URL, so that a report is one file."""
    content = io.BytesIO()
    image.save(content, kind)
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def read_rows(path: str | None) -> list[dict[str, object]]:
    """Returns the rows of one of our tables, if the run has it, with None in empty cells."""
    if not path:
        return []
    texts = dict.fromkeys(["measure", "model"], str)
    table = pd.read_csv(path, dtype=texts, keep_default_na=False, na_values=[""])
    return table.astype(object).where(table.notna(), None).to_dict("records")
