"""Self-contained HTML reports."""

import base64
import io
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from estampage.exchange.atomic import replacing
from estampage.messages import current_language, tr, tr_count

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("estampage.exchange"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals.update(tr=tr, tr_count=tr_count, language=current_language)
    return templates


def data_uri(image: np.ndarray, *, longest_px: int = 900) -> str:
    """A grey or RGB uint8 picture, shrunk if need be, to stand in an `src` attribute."""
    picture, encoded = Image.fromarray(image), io.BytesIO()
    picture.thumbnail((longest_px, longest_px))
    picture.save(encoded, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def write_report(path: Path, template: str, **context: object) -> None:
    """Render a template of `templates/` to `path`."""
    page = _templates().get_template(template).render(context)
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
