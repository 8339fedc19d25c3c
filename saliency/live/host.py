"""A process that holds games in memory. It can rebuild any of them by replay, so it has nothing to lose."""

import faulthandler
import gc
import math
import os
import pickle
import sys
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import agents
from agents import plugins
from agents.errors import AgentError
from saliency.live.game import LiveGame, png
from saliency.live.hosts import GameFailed, Limits, Unavailable
from saliency.live.states import SAMPLE_SEED, Adviser, Request, State, advised

_load = lru_cache(maxsize=8)(agents.load)


class Host:
    def __init__(
        self, limits: Limits, cache: Path | None, allow: Callable[[float], None] = lambda seconds: None
    ) -> None:
        """`allow` is told how long the next piece of work may take."""
        self._limits, self._cache, self._allow = limits, cache, allow
        self._games: OrderedDict[object, LiveGame] = OrderedDict()
        self._prepared: set[Adviser] = set()

    def answer(self, asked: Request | Adviser) -> State | GameFailed | Unavailable | None:
        try:
            self._prepare(asked.adviser if isinstance(asked, Request) else asked)
        except Exception as error:  # No game is to blame if a file or a plugin is missing.
            return Unavailable(_cause(error))
        try:
            return self._state(asked) if isinstance(asked, Request) else None
        except Exception as error:  # An environment's code may raise anything.
            return GameFailed(_cause(error))

    def _prepare(self, adviser: Adviser) -> None:
        """The first explanation may have to load, compile or fit something."""
        if adviser not in self._prepared:
            self._allow(self._limits.set_up_seconds)
            plugins.load()
            game = LiveGame(_load(adviser.file), SAMPLE_SEED, adviser.explanation)
            png(game.drawn(game.scores(0, self._cache, guarded=True), adviser.scale)[0])
            self._prepared.add(adviser)

    def _state(self, asked: Request) -> State:
        """The game is out of memory while it changes, so that one which raises is not found there again."""
        adviser, key = asked.adviser, (asked.game, asked.adviser, asked.seed, asked.steps_per_move)
        self._allow(self._limits.move_seconds)
        game = self._games.pop(key, None)
        if game is None or tuple(game.actions) != asked.actions[: len(game.actions)]:
            game = LiveGame(_load(adviser.file), asked.seed, adviser.explanation, asked.steps_per_move)
        for action in asked.actions[len(game.actions) :]:
            if game.over:
                raise AgentError("the game ended sooner than its seed and moves say. It does not replay the same way.")
            self._allow(self._limits.move_seconds)
            game.move(action)
        pairs = zip(game.rewards, asked.rewards, strict=False)
        if not all(math.isclose(now, then, rel_tol=1e-6, abs_tol=1e-6) for now, then in pairs):
            raise AgentError("the same seed and moves gave other rewards. The game does not replay the same way.")
        if game.over and not game.actions:
            raise AgentError("the game was over before its first move.")
        over, scores = game.over or len(game.actions) >= asked.most_moves, None
        if asked.explained and not over:
            scores = game.scores(advised(game.losses, adviser.tie, asked.misleading), self._cache, guarded=True)
        screen, panels = game.drawn(scores, adviser.scale) if asked.drawn else (None, [])
        picture = b"" if screen is None else png(screen)
        if not over:
            self._games[key] = game
            if len(self._games) > self._limits.games:
                self._games.popitem(last=False)
        reward = game.rewards[-1] if game.rewards else 0.0
        return State(picture, panels, over, [] if over else game.losses, reward, game.earlier_losses)


def serve() -> None:
    """Runs in the process that is started for it, until its parent closes the pipe or dies."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What an environment prints must not land among the replies.
    with suppress(EOFError, OSError):
        limits, cache = pickle.load(requests)
        plugins.cache_folder = cache and cache / "plugins"
        host = Host(limits, cache, _allow)
        gc.freeze()
        while True:
            reply = host.answer(pickle.load(requests))
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(reply, replies)
            replies.flush()
    os._exit(0)


def _allow(seconds: float) -> None:
    """The watchdog is a thread in C, so it works while a library holds Python's lock. It logs where the game hung."""
    faulthandler.dump_traceback_later(seconds, exit=True, file=sys.__stderr__ or 2)


def _cause(error: Exception) -> str:
    words = str(error) if isinstance(error, AgentError) else f"{type(error).__name__}: {error}"
    return words.replace("\0", "").encode(errors="replace").decode()[:500]
