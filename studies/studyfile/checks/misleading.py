"""Keys that do not suit an agent or its game, so that the study would mislead participants or researchers."""

import math
from collections.abc import Iterator

from agents.catalog import Card
from agents.environments import environment
from agents.environments.gymnasium.declaration import SIMULATOR, declared, is_declared
from studies.clip_sets import Condition
from studies.errors import Mistake
from studies.studyfile.bundle import Bundle
from studies.studyfile.flow import Trials
from studies.tasks.play import Play


def misleading(bundle: Bundle) -> Iterator[tuple[object, Mistake]]:
    found = {}
    for trials in bundle.study.blocks:
        own = [agent for _, agent in bundle.study.clips[trials.clips].named_agents()]
        for condition in bundle.deck(trials).conditions if own else ():
            for agent in [condition.changes["agent"]] if condition.changes.get("agent") else own:
                for text in _problems(trials, condition, bundle.cards[agent]):
                    found[text] = Mistake(text, path=condition.path)
    yield from found.items()


def _problems(trials: Trials, condition: Condition, card: Card) -> Iterator[str]:
    record, task = environment(game := card.spec.game), trials.asking
    if card.hinted and task.predicted and not task.foresees:
        yield f"{card.name} plays with hint pixels on screen, which give away the move to be predicted"
    if condition.look.get("hide_score") and not record.scoreboard:
        yield (
            f"`hide_score` would cover nothing, since we know of no score in the picture of "
            f"{record.title or record.name}. Leave it out"
        )
    if isinstance(task, Play) and "goal-chances" in (condition.look.get("explain"), condition.look.get("like")):
        most = record.max_episode_steps or (declared(game).most_steps if is_declared(game) else math.inf)
        if most == math.inf:
            where = "under `kwargs` and add the agent again" if record.simulator == SIMULATOR else "in its record"
            yield (
                f"goal-chances may show too high a chance in the block {trials.block!r}, since we know of no limit to "
                f"the moves that the agent reckons with. Give the environment's `max_episode_steps` {where}. "
                "Or show action-values"
            )
        elif task.steps_per_move > 1 or task.moves < most:
            yield (
                f"goal-chances would show too high a chance in the block {trials.block!r}, since the agent reckons "
                f"with more moves than people get. It needs `steps_per_move: 1`, and `moves: {math.ceil(most)}`. "
                "Or show action-values"
            )
