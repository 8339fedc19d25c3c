"""Agents and their moments in the words of a paper."""

from collections.abc import Iterator, Mapping, Sequence

from agents.catalog import Card
from agents.environments import environment
from agents.selection import Selection
from agents.spec import AgentSpec
from agents.wording import input_text, play_text
from analysis.data.flaws import Flaw
from analysis.phrases import counted, listed
from studies.sources.base import Deck
from studies.sources.casting import CastClips

CHOSEN = {
    "decisive": "just before a large move of the agent",
    "random": "at random",
    "highlights": "where the values of the agent's best and worst action lay furthest apart, and no two were alike, "
    "following HIGHLIGHTS (Amir & Amir, 2018)",
    "junction": "at random among those just before a junction of the maze",
    "episode": "from the start of a game",
    "explicit": "by hand",
    "disagreements": "where two agents would act differently, and each then played on from the same state, following "
    "DISAGREEMENTS (Amitai & Amir, 2022)",
}
CHOSEN_BY_CRITIC = CHOSEN | {
    "highlights": "where the value that the agent's critic gave the state fell most within about a second, and no two "
    "were alike, adapting HIGHLIGHTS (Amir & Amir, 2018)"
}
CHOSEN_IN_RECORDINGS = CHOSEN | {"decisive": "just before an action that the agent was sure of"}
NETWORKS = {
    "a3c-gru": "a convolutional actor-critic network with a GRU",
    "a3c-lstm": "a convolutional actor-critic network with an LSTM",
    "nature-actor-critic": "a convolutional actor-critic network",
    "nature-q": "a convolutional Q-network",
}


def agent_sentences(name: str, card: Card, label: str) -> Iterator[str]:
    spec, game = card.spec, environment(card.spec.game)
    title = game.title or game.name.replace("_", " ").title()
    where = f" in {game.suite}" if game.suite else ""
    yield f"The game was {title}{where}."
    kind = spec.network.custom.name if spec.network.custom else spec.network.kind
    score = f" Its mean score was {card.score:,.1f}" if card.score is not None else ""
    score += f"{f' over {card.episodes} games' if card.episodes else ''}." if score else ""
    notes = " ".join(f"{text.removesuffix('.')}." for text in (card.description, card.credit) if text)
    network = NETWORKS.get(kind, f"a network of the kind “{kind}”")
    yield (
        f"The agent “{label}”{f' ({name})' * (label != name)} played {title} with {network} "
        f"(input: {input_text(spec)}; play: {play_text(spec)}).{score} {notes}"
    ).rstrip()


def set_sentences(deck: Deck, clips: CastClips, ways: Mapping[str, str], words: Mapping[str, str]) -> Iterator[str]:
    """`ways` has each condition's `select`, and `words` says what each means."""
    labels = [f"“{label}”" for label in clips.cast({}) if label]
    whose = f" for each of the agents {listed(labels)}" if labels else ""
    length = f"{'up to ' * (clips.select == 'episode')}{clips.seconds:g} s"
    yield f"The set “{deck.name}” had {counted(clips.count, 'clip')} of {length}{whose}."
    if len(kinds := dict.fromkeys(ways.values())) == 1:
        yield f"Moments were chosen {words[next(iter(kinds))]}."
    for kind in kinds if len(kinds) > 1 else ():
        yield f"Under {listed(f'“{name}”' for name in ways if ways[name] == kind)}, moments were chosen {words[kind]}."
    if clips.join:
        yield "An agent's clips were joined into one summary video."
    if clips.summaries > 1:
        yield f"There were {clips.summaries} such summaries, from different games."
    if clips.variants > 1:
        yield f"There were {clips.variants} variants of each summary, from different games, and a person saw one."


def answer_sentences(selection: Selection, spec: AgentSpec, flaws: Sequence[Flaw]) -> Iterator[str]:
    """For a task that asks what comes next."""
    if selection.asks_action(spec.game):
        yield from action_sentences(selection.horizon, selection.lasts * (selection.lasting_steps(spec) > 1), flaws)
    else:
        seconds = selection.horizon_seconds(spec.game)
        yield f"The right answer was the agent's net move over the {seconds:g} s after the clip's last frame."
    if selection.stability:
        yield (
            f"A moment was kept only if at least {selection.stability:.0%} of {selection.replays} replays from the "
            "same state gave the same answer."
        )
    if selection.searched:
        yield from balance_sentences(selection.balance, selection.blind_limit, fitted_rules="named rules" not in flaws)


def action_sentences(horizon: float | None, lasts: float, flaws: Sequence[Flaw]) -> Iterator[str]:
    answer = f"the agent's commonest action over {horizon:g} s from there" if horizon else "the action that it chose"
    frame = "one frame before the frame" if "late key" in flaws else "on the frame"
    yield f"Each clip ended {frame} on which the agent decided, and the right answer was {answer}."
    if lasts:
        yield f"The agent kept to that action for at least {lasts:g} s."


def balance_sentences(balance: bool, blind_limit: float, *, fitted_rules: bool) -> Iterator[str]:
    if balance:
        yield "Each option was the right answer equally often, to within one."
    if blind_limit < 1:
        rules = "simple rules, named or fitted to one visible cue," if fitted_rules else "a few simple, named rules"
        yield f"The search let {rules} get at most {blind_limit:.0%} right."
