"""An agent's actions, also in words that a participant can read. Readable without torch or an emulator."""

import re
from collections.abc import Iterable

from agents.environments.registry import environment
from agents.environments.running import action_names
from agents.messages import _, capitalised
from agents.spec import AgentSpec

NAMES = (
    _("left"),
    _("right"),
    _("up"),
    _("down"),
    _("stay"),
    _("keep going"),
    _("move left"),
    _("move right"),
    _("move up"),
    _("move down"),
    _("move up-left"),
    _("move up-right"),
    _("move down-left"),
    _("move down-right"),
    _("fire"),
    _("do nothing"),
    _("push left"),
    _("push right"),
    _("do not push"),
    _("turn clockwise"),
    _("turn anticlockwise"),
    _("pick up"),
    _("drop off"),
    _("stick"),
    _("hit"),
    _("steer left"),
    _("steer right"),
    _("fire main engine"),
    _("accelerate"),
    _("brake"),
    _("change lane left"),
    _("change lane right"),
    _("speed up"),
    _("slow down"),
    _("turn left"),
    _("turn right"),
    _("go forward"),
    _("drop"),
    _("open or use"),
    _("done"),
    _("neither"),
    _("leave main engine off"),
    _("turning force"),
    _("push"),
    _("main engine"),
    _("side engines"),
)
MESSAGES = {str(name): name for name in (*NAMES, *(_("{action} and fire", action=name) for name in NAMES))}


def action_message(name: str) -> str:
    """Items and exports know an action by its English name. One that is not ours stays as it is."""
    small = name[:1].lower() + name[1:]
    return MESSAGES.get(name) or (capitalised(MESSAGES[small]) if small in MESSAGES else name)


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
    for name, words in zip(actions_of(spec), map(action_message, action_words(spec)), strict=True):
        firing = [_("{action} (fire)", action=words)] * name.endswith("FIRE")
        tried = (words, *firing, _("{action} ({name})", action=words, name=name))
        labels.append(next(label for label in tried if label not in labels))
    return labels
