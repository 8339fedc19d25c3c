"""What a checkpoint leaves open that would make it another agent. We ask, and never guess."""

from collections.abc import Mapping
from typing import Any, get_args

from agents.environments import environment
from agents.environments.gymnasium.observations import is_picture
from agents.errors import AgentError
from agents.formats import atari
from agents.formats.checkpoint import Converted
from agents.formats.observations import observation_space
from agents.spec import Activation

QUESTIONS = {
    "activation": "The checkpoint does not say which activation stands between its layers. Name it (--activation): "
    f"{', '.join(get_args(Activation))}.",
    "atari_wrappers": "The checkpoint does not say which wrappers it was trained under. Name them (--atari-wrappers): "
    "AtariWrapper for Stable-Baselines3's, CleanRL, or AtariPreprocessing for Gymnasium's. For others, name the "
    "nearest and change its settings.",
    "normalise": "The agent was trained under VecNormalize, whose statistics are not in the checkpoint. Give the file "
    "that VecNormalize.save wrote (--normalise). If only rewards were normalised, give `--no-normalise`.",
    "grey": "The game is in colour, and the checkpoint does not say how it was made grey. For Gymnasium's way, add "
    "GrayscaleObservation to the game's wrappers (--env). For OpenCV's, as in WarpFrame, give `--grey luminance`.",
}


def ask(converted: Converted, named: str, game: str, answers: Mapping[str, Any]) -> None:
    """Stops with all open questions at once. `named` is the game as it was typed."""
    joystick = environment(game).joystick
    unsaid = converted.unsaid - (set() if joystick else {"atari_wrappers"})
    wrappers = answers.get("atari_wrappers") or converted.atari_wrappers
    # A3C's program and ours fix how a game is run and seen. All others take whatever they are given.
    any_screen = wrappers or "atari_wrappers" in converted.unsaid
    if any_screen and is_picture(space := observation_space(game)) and space.shape[2:] == (3,):
        unsaid |= {"grey"}
    given = {key for key, answer in answers.items() if answer is not None}
    questions = [text for key, text in QUESTIONS.items() if key in unsaid - given]
    if any_screen and joystick:
        questions.append(atari.about_frames(named, game, wrappers, answered="frame_skip" in given))
    if text := "\n".join(filter(None, questions)):
        raise AgentError(text[0].lower() + text[1:])
