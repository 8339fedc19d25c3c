"""What every template and every widget can use to speak the study's language."""

from django import template
from django.utils.html import escape, format_html

from studies.texts import language

register = template.Library()
register.filter("translated", language.translated)


@register.simple_tag
def translate(text: str, /, **values: object) -> str:
    """A study's own wording stays text."""
    return escape(language.gettext(text, **values))


@register.simple_tag
def language_attributes() -> str:
    return format_html('lang="{}" dir="{}"', language.active().language, language.active().direction)
