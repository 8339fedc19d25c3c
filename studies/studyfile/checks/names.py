"""Names of features and actions that would tell participants nothing, or something false."""

import shlex
from collections.abc import Iterator

from agents.environments.naming import how_to_name, is_unnamed
from agents.spec import Named
from studies.errors import Mistake
from studies.studyfile.bundle import Bundle


def unnamed(bundle: Bundle) -> Iterator[tuple[object, Mistake]]:
    """What to do about it, for each agent and each kind of name that it lacks and people would see."""
    for agent, kind in dict.fromkeys(_shown(bundle.with_examples)):
        if is_unnamed((card := bundle.cards[agent]).spec, kind):
            text = f"people would see the names of {agent}'s {kind}s, and it has none that are known to be true. "
            text += how_to_name(card.spec, kind, shlex.quote(str(card.path)))
            yield (card.fingerprint, kind), Mistake(text, path=("clips",))


def _shown(bundle: Bundle) -> Iterator[tuple[str, Named]]:
    for trials in bundle.study.blocks:
        clips, deck = bundle.study.clips[trials.clips], bundle.deck(trials)
        for shown in (shown for condition in deck.conditions for shown in clips.players(deck, condition)):
            if deck.task.predicted and shown.selection.asks_action(bundle.cards[shown.agent].spec.game):
                yield shown.agent, "action"
            if shown.explanation.method:
                yield from ((shown.agent, kind) for kind in shown.explanation.shown.shows_names)
