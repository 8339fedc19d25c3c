"""The `secondguess` command: Django's command runner, with a help page that lists only our commands."""

import codecs
import difflib
import gc
import io
import os
import sys
from importlib.metadata import version

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class

# Results use these signs, which cp1252 and other older encodings lack. An escaped minus would run into its number.
SPELLED = str.maketrans(
    {"−": "-", "–": "-", "×": "x", "±": "+/-", "²": "^2", "′": "'", "’": "'", "“": '"', "”": '"'}
    | {"α": "alpha", "ε": "epsilon", "η": "eta", "χ": "chi"}
)


def _spell(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    return error.object[error.start : error.end].translate(SPELLED).encode("ascii", "backslashreplace"), error.end


def _print_in_any_encoding() -> None:
    codecs.register_error("spell", _spell)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="spell")


def main() -> None:
    # Loading torch and pandas makes millions of lasting objects. Searching them for garbage costs a second a command.
    gc.set_threshold(10_000)
    _print_in_any_encoding()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "secondguess.settings")
    first = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if first == "--version":
        print(version("secondguess"))
        return
    django.setup()
    ours = sorted(name for name, app in get_commands().items() if app == "studies")
    if first in ("--help", "-h") or sys.argv[1:] == ["help"]:
        print("usage: secondguess COMMAND [--help] [--json] ...\n")
        for name in ours:
            print(f"  {name:<13}{load_command_class('studies', name).help}")
    elif first == "help" or first in get_commands():
        execute_from_command_line(["secondguess", *sys.argv[1:]])
    else:
        hint = "".join(f" Did you mean {near}?" for near in difflib.get_close_matches(first, ours, n=1))
        sys.exit(f"Error: there is no command {first!r}.{hint} `secondguess --help` lists them.")
