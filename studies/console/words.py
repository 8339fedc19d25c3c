"""Filters for the console's templates."""

import re

from django import template
from django.utils.html import escape
from django.utils.safestring import SafeString, mark_safe

from analysis.phrases import percent

register = template.Library()
register.filter(percent)


@register.filter
def coded(text: str) -> SafeString:
    """Messages and descriptions set off keys with backticks. All else stays text."""
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))
