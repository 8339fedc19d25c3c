"""What every template and every widget can use to speak the study's language."""

import json

from django import template
from django.utils.html import escape, format_html

from studies.texts import language
from studies.texts.retelling import retold

register = template.Library()
register.filter("retold", retold)


@register.simple_tag
def translate(text: str, /, **values: object) -> str:
    """A study's own wording stays text."""
    return escape(language.gettext(text, **values))


@register.simple_tag
def language_attributes() -> str:
    return format_html('lang="{}" dir="{}"', language.active().language, language.active().direction)


@register.filter
def retold_timeline(timeline: str) -> str:
    if not language.active().words:
        return timeline
    steps = [
        (second, retold(state) if isinstance(state, str) else [(retold(label), share) for label, share in state])
        for second, state in json.loads(timeline)
    ]
    return json.dumps(steps, separators=(",", ":"), ensure_ascii=False)
