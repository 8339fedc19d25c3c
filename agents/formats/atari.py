"""How the libraries' wrappers run an Atari game, and show it to an agent."""

from typing import Any

from agents.environments import atari
from agents.errors import AgentError
from agents.spec import STANDARD_EMULATOR, STANDARD_PREPROCESSING, EmulatorSettings

# Where each differs from the standard settings: in its preprocessing, and in the emulator.
WRAPPERS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "AtariWrapper": ({"padding": "black"}, {"episodic_life": True}),  # with VecFrameStack
    "CleanRL": ({"grey_step": "last"}, {"episodic_life": True}),
    "AtariPreprocessing": ({"grey_step": "first"}, {"episodic_life": False, "fire": False}),  # FrameStackObservation
}
REPEATS = STANDARD_EMULATOR.frame_skip[0]


def wrapper_settings(name: str) -> dict[str, Any]:
    if name not in WRAPPERS:
        raise AgentError(f"--atari-wrappers must be one of {', '.join(WRAPPERS)}, not {name!r}.")
    preprocessing, emulator = WRAPPERS[name]
    return {
        "preprocessing": STANDARD_PREPROCESSING.model_dump() | {"rows": None} | preprocessing,
        "emulator": STANDARD_EMULATOR.model_dump() | emulator,
    }


def inner_skip(named: str, emulator: EmulatorSettings) -> tuple[int, int] | None:
    """The id's own skip, if the agent's step is made of such steps. Where it is one of them and is pooled all the
    same, the id was made with frameskip=1, since only then does a wrapper see two of its frames."""
    if (own := atari.own_skip(named)) is None or own == (1, 1):
        return None
    repeats = emulator.frame_skip[0] // own[0]
    whole = emulator.frame_skip == (own[0] * repeats, own[1] * repeats)
    return own if whole and (repeats > 1 or not emulator.max_pool) else None


def about_frames(named: str, game: str, wrappers: str | None, *, answered: bool) -> str:
    """The question for the id, or for how long it held an action under its wrappers. It is "" if nothing is open."""
    if (own := atari.own_skip(named)) is None:
        title = game.title().replace("_", "")
        return (
            "The checkpoint does not say which version of the game it was trained on, and versions differ in how they "
            f"repeat actions. Give the id, such as {title}NoFrameskip-v4 or ALE/{title}-v5 (--game)."
        )
    # AtariPreprocessing refuses an id that skips frames.
    if answered or own == (1, 1) or wrappers in (None, "AtariPreprocessing"):
        return ""
    once, repeated = (" ".join(str(times * frames) for frames in sorted(set(own))) for times in (1, REPEATS))
    return (
        f"The id {named} skips frames, and the checkpoint does not say whether its wrappers did too. Give "
        f"`--frame-skip {repeated}` if both were left as they come, `--frame-skip {REPEATS}` if the id was made with "
        f"frameskip=1, or `--frame-skip {once}` with `--no-max-pool` if the wrappers skipped none."
    )
