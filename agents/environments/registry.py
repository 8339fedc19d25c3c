"""Which environments there are: the Atari games, Gymnasium's, and those that plugins register."""

import difflib
import re
from collections.abc import Callable
from functools import lru_cache

from agents import plugins
from agents.environments import atari
from agents.environments.gymnasium import declaration
from agents.environments.record import Environment, Moves, code_name
from agents.errors import AgentError
from agents.registry import Registry

ENVIRONMENTS: Registry[Environment] = Registry("environment")
_gymnasium: dict[str, Environment] = {}  # those that have been asked for


def register_environment(record: Environment) -> Environment:
    """Makes the environment known by its name, which agents give as their game."""
    for other in ENVIRONMENTS.known.values():
        again = code_name(other.simulator) == code_name(record.simulator) != atari.EMULATOR
        if _key(other.name) == _key(record.name) and not again:
            raise ENVIRONMENTS.taken(other.name)
    ENVIRONMENTS.add(record.name, record, code_name(record.simulator).partition(":")[0], record.model_dump(mode="json"))
    _gymnasium.pop(record.name, None)
    return record


def environment(name: str) -> Environment:
    """Names ignore letter case, `-` and `_`. No heavy plugin is imported, so its record comes without its code."""
    if known := ENVIRONMENTS.known.get(name) or _gymnasium.get(name):
        return known
    found = _match(name, ENVIRONMENTS.known) or _match(name, everything := _all())
    if found is None and declaration.is_declared(name):
        return _declared(name)
    if found is None:
        names = {_key(each): each for each in everything}
        hint = "".join(f" Did you mean {names[near]}?" for near in difflib.get_close_matches(_key(name), names, n=1))
        broken = "".join(f" Note that {problem}." for problem in plugins.problems())
        raise AgentError(
            f"there is no one-player Atari game {name!r}.{hint} No plugin adds it either. A Gymnasium environment "
            f"goes by its id with the version, such as CartPole-v1.{broken}"
        )
    return found


def runnable(name: str) -> Environment:
    """The record with its code, whatever that has to import."""
    if name not in ENVIRONMENTS.known and name not in _gymnasium and not _match(name, ENVIRONMENTS.known):
        plugins.load()
    record = environment(name)
    if record.simulator != declaration.SIMULATOR:
        return record
    from agents.environments.gymnasium.making import registered

    return environment(registered(record.name).name)


def known_environments(having: Callable[[Environment], object] = bool) -> list[Environment]:
    return [each for each in _all().values() if having(each)]


def moves_in(game: str) -> Moves:
    """For a game whose moves are known."""
    if (moves := environment(game).moves) is None:
        raise AgentError(f"the player's moves cannot be read in {game}.")
    return moves


def game_name(text: str) -> str:
    return environment(text).name


def _declared(name: str) -> Environment:
    """Only a process that runs games can tell whether Gymnasium has it."""
    return _gymnasium.setdefault(name, declaration.declared(name).record)


def _all() -> dict[str, Environment]:
    here = dict(ENVIRONMENTS)
    return here | {
        name: Environment.model_validate(its) for _, name, its in ENVIRONMENTS.announced() if name not in here
    }


def _match(text: str, among: dict[str, Environment]) -> Environment | None:
    by_key = {_key(name): each for name, each in among.items()}
    # Only Atari games go by Gymnasium's names too. Elsewhere another version is another game.
    alias = by_key.get(_key(atari.without_version(text)))
    return by_key.get(_key(text)) or (alias if alias and alias.simulator == atari.EMULATOR else None)


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    return re.sub(r"[-_. ]", "", name.strip().lower())


for _record in atari.games():
    register_environment(_record)
