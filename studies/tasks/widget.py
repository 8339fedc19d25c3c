"""How a task takes an answer in the browser."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from django.template import Context, Engine, Template

CONTROLS, OVERLAY, SCRIPT, STYLE = "controls.html", "overlay.html", "widget.js", "widget.css"
SERVED = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".png": "image/png"}


@dataclass(frozen=True)
class Widget:
    """A folder. controls.html stands under the question. It may add overlay.html, which lies on the picture,
    widget.js and widget.css."""

    folder: Path

    @cached_property
    def files(self) -> dict[str, Path]:
        """Those that anyone may fetch. The templates are not among them."""
        return {file.name: file for file in self.folder.iterdir() if file.suffix in SERVED}

    def render(self, name: str, context: Mapping[str, Any]) -> str:
        return render(self.folder / name, context)


def render(template: Path | str, context: Mapping[str, Any]) -> str:
    """A template's text, or its file. A file that is not there gives nothing."""
    return _compiled(template).render(Context(dict(context), use_l10n=False, use_tz=False))


@cache
def _compiled(template: Path | str) -> Template:
    """An engine of its own needs no settings, so a task or a question can be checked without a site."""
    if isinstance(template, Path):
        template = template.read_text(encoding="utf-8") if template.is_file() else ""
    return Engine(builtins=["studies.texts.tags"]).from_string(template)
