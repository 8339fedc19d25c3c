"""This process's children, which hold the games, and what they are asked."""

import atexit
import logging
import threading
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from shutil import copyfileobj

from django.conf import settings
from django.core.files.storage import default_storage

from agents import catalog
from agents.errors import AgentError
from agents.files import replacing
from saliency.explanation import Explanation
from saliency.live.hosts import Hosts, Limits, Unavailable
from saliency.live.states import Adviser, Request, State
from saliency.scale import Scale
from studies.errors import StudyError
from studies.fieldwork.play.games import Game
from studies.models import Item, Protocol, Study
from studies.protocols.frozen import FrozenProtocol, frozen
from studies.storage.files import agent_file
from studies.tasks.play import Play

log = logging.getLogger(__name__)
MOST_READY = 8  # protocols for which the children get ready unasked, the newest first
hosts = Hosts(Limits(move_seconds=settings.MOVE_SECONDS), settings.HOME / "cache")
atexit.register(hosts.stop)


def state_of(
    game: Game, actions: Sequence[int], rewards: Sequence[float], *, explained: bool, drawn: bool = True, key: int = 0
) -> State:
    """After these actions. Another `key` leaves the person's own game in memory as it is."""
    rules = game.seed, game.task.steps_per_move, game.task.moves
    misleading, key = game.misleads(len(actions)), key or game.stage.participant_id
    return hosts.state(
        Request(key, adviser_of(game), *rules, tuple(actions), tuple(rewards), misleading, explained, drawn)
    )


def adviser_of(game: Game) -> Adviser:
    try:
        return _adviser(game.protocol, game.shown.pk)
    except (AgentError, OSError) as error:
        log.error("a game cannot be played: %s", error)
        raise Unavailable from error


def get_ready() -> list[threading.Thread]:
    """For the studies in which somebody may soon play. The threads end when the children are ready."""
    ready = Protocol.objects.filter(state=Protocol.State.READY).exclude(study__state=Study.State.CLOSED)
    playing = [pk for pk, hash in ready.order_by("-pk").values_list("pk", "hash") if _has_games(pk, hash)]
    return hosts.prepare(adviser for pk in playing[:MOST_READY] for adviser in _advisers(frozen(pk)))


@lru_cache(maxsize=4096)
def _has_games(protocol: int, hash: str) -> bool:
    return Item.objects.filter(protocol=protocol, deck__startswith=f"{Play.name}/").exists()


@lru_cache(maxsize=64)
def _advisers(protocol: FrozenProtocol) -> list[Adviser]:
    firsts = (one for one in protocol.stimuli.values() if one.deck.startswith(f"{Play.name}/") and not one.position)
    try:
        return [_adviser(protocol, shown.pk) for shown in firsts]
    except (AgentError, StudyError, OSError) as error:
        log.error("the games of %s cannot be played: %s", protocol.study.slug, error)
        return []


@lru_cache(maxsize=4096)
def _adviser(protocol: FrozenProtocol, stimulus: int) -> Adviser:
    look = protocol.stimuli[stimulus].content.look
    scale = look["scale"] and Scale.model_validate(look["scale"])
    file = _local_file(protocol.bundle.cards[look["agent"]])
    return Adviser(file, Explanation.model_validate(look["explanation"]), scale, look["tie"])


def _local_file(card: catalog.Card) -> Path:
    """The agent as it was when the protocol was frozen. The storage may be on another machine."""
    if not default_storage.exists(stored := agent_file(card.fingerprint)):
        here = catalog.find(card.name, settings.AGENTS_FOLDER)
        if here.fingerprint != card.fingerprint or here.path is None:
            raise AgentError(f"the agent {card.name!r} is not the one that the study was published with.")
        return here.path
    if not (path := settings.HOME / "cache" / stored).exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("wb") as copy, default_storage.open(stored) as file:
            copyfileobj(file, copy)
    return Path(path)
