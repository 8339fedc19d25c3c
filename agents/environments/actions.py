"""An agent's actions, also in words that a participant can read. Readable without torch or an emulator."""

import re
from collections.abc import Iterable

from agents.environments.registry import environment
from agents.environments.running import action_names
from agents.spec import AgentSpec


def actions_of(spec: AgentSpec) -> tuple[str, ...]:
    """The name of each of the network's outputs."""
    return spec.emulator.actions or environment(spec.game).joystick or action_names(spec.game)


def move_words(game: str, action: str) -> str:
    """One of the emulator's actions. Those that look the same on screen get the same words."""
    known = environment(game).cast
    if known and known.steering:
        heading = known.steering.get(action.removesuffix("FIRE"))
        return f"move {heading}" if heading else known.idle
    if not environment(game).joystick:
        return action.lower()
    headings = [word for word in ("up", "down", "left", "right") if word.upper() in action]
    parts = [f"move {'-'.join(headings)}"] * bool(headings) + ["fire"] * action.endswith("FIRE")
    return " and ".join(parts) or (known.idle if known else "stay")


def action_words(spec: AgentSpec) -> list[str]:
    """One for each action. Two may be alike."""
    return [move_words(spec.game, name) for name in actions_of(spec)]


def side(words: str) -> int:
    """-1 for an action to the left, 1 for one to the right, and 0 for any other."""
    said = re.findall(r"[a-z]+", words.lower())
    return ("right" in said) - ("left" in said)


def laid_out(actions: Iterable[str]) -> tuple[str, ...]:
    """Each name once, in the order of a row of buttons: what goes left is on the left."""
    return tuple(sorted(dict.fromkeys(actions), key=side))


def action_labels(spec: AgentSpec) -> list[str]:
    """One for each action, and no two alike."""
    labels: list[str] = []
    for name, words in zip(actions_of(spec), action_words(spec), strict=True):
        tried = (words, *[f"{words} (fire)"] * name.endswith("FIRE"), f"{words} ({name})")
        labels.append(next(label for label in tried if label not in labels))
    return labels
