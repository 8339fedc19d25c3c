"""This process's children, which hold the games, and what they are asked."""

import atexit
import logging
import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from shutil import copyfileobj

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import Error as DatabaseError

from agents import catalog
from agents.errors import AgentError
from agents.files import replacing
from saliency.explanation import Explanation
from saliency.live.hosts import Hosts, Limits, Unavailable
from saliency.live.states import Adviser, Request, State
from saliency.scale import Scale
from studies.fieldwork.play.games import Game
from studies.models import Protocol, Stimulus, Study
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
    found = (_advisers(pk, hash) for pk, hash in ready.order_by("-pk").values_list("pk", "hash"))
    return hosts.prepare(adviser for some in islice(filter(None, found), MOST_READY) for adviser in some)


@lru_cache(maxsize=4096)
def _advisers(pk: int, hash: str) -> list[Adviser]:
    """The hash is in the cache's key, since a restore may give the number to another protocol."""
    firsts = Stimulus.objects.filter(item__protocol=pk, item__deck__startswith=f"{Play.name}/", item__position=0)
    try:
        return [_adviser(frozen(pk), stimulus) for stimulus in firsts.values_list("pk", flat=True)]
    except DatabaseError:
        raise
    except Exception as error:  # One study's missing file or plugin must not keep the site from starting.
        log.error("the games of protocol %s cannot be played: %s", hash[:12], error)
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
