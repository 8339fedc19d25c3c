"""The importer's messages name command-line flags. On the page of agents they name the form's fields instead."""

import re

from studies.console.checkpoints import CheckpointUpload

LABELS = {f"--{name.replace('_', '-')}": field.label for name, field in CheckpointUpload.base_fields.items()}
LABELS |= {"--game": "Game", "--env": "Game"}  # the page itself labels this field
PHRASES = {
    "(--game, or --env)": "(--game)",
    "give `--no-normalise`": "tick --no-normalise",
    "switch on `fire` (--fire)": "choose `--fire Yes`",
    ", or replace it (--replace)": ", or delete that agent first",
    "Register it as a network of your own": "Have whoever runs this site register the network, and name it",
    "`secondguess agent add` imports it": "Upload it as a checkpoint",
}


def without_flags(message: str) -> str:
    for ours, pages in PHRASES.items():
        message = message.replace(ours, pages)
    message = re.sub(r"`--no-([a-z-]+)`", r"`--\1 No`", message)
    message = re.sub(r"`(--[a-z-]+) '?([^`]*?)'?`", r"“\2” under \1", message)
    message = re.sub(r"\((--[a-z-]+)\)", r"under \1", message)
    return re.sub(r"--[a-z-]+", lambda flag: f"“{LABELS[flag[0]]}”" if flag[0] in LABELS else flag[0], message)
