"""Agents and their moments in the words of a paper."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from agents.catalog import Card
from agents.environments import environment
from agents.environments.naming import is_unnamed
from agents.environments.spaces import NEITHER, ActionSpace
from agents.selection import CLEAR, LARGE_SET, SMALL_SET, Selection
from agents.spec import AgentSpec, NetworkSpec
from analysis.data.flaws import Flaw
from analysis.phrases import counted, listed, percent, rounded
from analysis.references import cite
from saliency.describing import describe
from saliency.explanation import Explanation
from studies.clip_sets import Deck
from studies.sources.games.clips import GameClips

CHOSEN = {
    "large move": "Moments were chosen just before a large move of the agent.",
    "sure action": "Moments were chosen at which the agent was surest of its next action.",
    "surprising action": "Moments were drawn at random from the fifth of each game at which the agent's action lay "
    "furthest from its median action.",
    "random": "Moments were drawn at random.",
    "highlights": "Moments were chosen where the agent's values or logits for its best and its worst action lay "
    "furthest apart, avoiding like scenes, following HIGHLIGHTS (Amir & Amir, 2018).",
    "critic's highlights": "Moments were chosen where the value that the agent's critic gave the state fell most "
    "within about a second, avoiding like scenes, adapting HIGHLIGHTS (Amir & Amir, 2018).",
    "junction": "Moments were drawn at random among those just before a junction of the maze.",
    "failures": "Half of the moments led to a failure: a lost life, a lost point or a crash. Each was paired with a "
    "like scene that ended well.",
    "episode": "Each clip showed a game from its start.",
    "explicit": "Moments were chosen by hand.",
    "disagreements": "Moments were chosen where two agents would act differently, and each then played on from the "
    "same state, following DISAGREEMENTS (Amitai & Amir, 2022).",
}
NETWORKS = {
    "a3c-gru": "a convolutional actor-critic network with a GRU",
    "a3c-lstm": "a convolutional actor-critic network with an LSTM",
    "nature-actor-critic": "a convolutional actor-critic network",
    "nature-q": "a convolutional Q-network",
}
MOST_FEATURES = 8  # that are named


def scoped(lead: str, sentences: Mapping[str, Iterable[str]]) -> Iterator[str]:
    """Each sentence once. One that only some of the names have starts with those, as in "Under a and b, ..."."""
    having: dict[str, dict[str, None]] = {}
    for name, its in sentences.items():
        for sentence in its:
            having.setdefault(sentence, {})[name] = None
    for sentence, names in having.items():
        if len(names) == len(sentences):
            yield sentence
        elif sentence.startswith("["):
            yield f"[{lead} {listed(names)}: {sentence[1].lower()}{sentence[2:]}"
        else:
            yield f"{lead} {listed(names)}, {sentence[0].lower()}{sentence[1:]}"


def agent_sentences(cards: Mapping[str, Card]) -> Iterator[str]:
    """`cards` are by label. Agents that are built alike share a sentence."""
    builds: dict[tuple[str, str], dict[str, AgentSpec]] = {}
    for label, card in cards.items():
        game = environment(card.spec.game)
        title = (game.title or game.name.replace("_", " ").title()) + f" in {game.suite}" * bool(game.suite)
        builds.setdefault((title, _build(card.spec, "")), {})[f"“{label}”"] = card.spec
    for (title, _), names in builds.items():
        several, spec = len(names) > 1, next(iter(names.values()))
        yield f"The agent{'s' * several} {listed(names)} played {title}. {_build(spec, 'Each' if several else 'It')}"
    for label, card in cards.items():
        if card.score is not None:
            games = f" over {counted(card.episodes, 'game')}" if card.episodes else ""
            yield f"The mean score of “{label}” was {rounded(card.score, ',.1f')}{games}."
        if notes := " ".join(f"{text.removesuffix('.')}." for text in (card.description, card.credit) if text):
            yield f"The agent “{label}”{f' (“{card.name}”)' * (label != card.name)} is documented as follows: “{notes}”"
        else:
            yield f"[Say how “{label}” was trained.]"


def _build(spec: AgentSpec, subject: str) -> str:
    if spec.epsilon is None:
        choice = "sampled its actions from its policy"
    else:
        ranges = [f"“{one.name}” from {one.low:g} to {one.high:g}" for one in spec.emulator.dimensions]
        choice = (
            "took its preferred action"
            + (f" ({listed(ranges)})" if ranges else "")
            + f", or a random one on {spec.epsilon * 100:g}% of steps" * bool(spec.epsilon)
        )
    low, high = spec.emulator.frame_skip
    if spec.features:
        pace = f", at {(rate := spec.emulator.steps_per_second):g} step{'s' * (rate != 1)} a second"
    else:
        pace = f", and held an action for {f'{low} to ' * (low < high)}{counted(high, 'frame')}"
    sticky = f" Actions were sticky with a probability of {spec.emulator.sticky:g}." if spec.emulator.sticky else ""
    return f"{subject} was {_network(spec.network)}, and saw {_input(spec)}. {subject} {choice}{pace}.{sticky}"


def _network(network: NetworkSpec) -> str:
    if network.graph:
        return "a network in ONNX's format [describe it]"
    if layers := network.layers:
        widths = [str(width) for width in (*layers.shared, *layers.actor)]
        if not widths:
            return "a linear model"
        hidden = "hidden layers" if len(widths) > 1 else "one hidden layer"
        return f"a multilayer perceptron that chose its action through {hidden} of {listed(widths)} units"
    return f"the network “{network.custom.name}” [describe it]" if network.custom else NETWORKS[network.kind]


def _input(spec: AgentSpec) -> str:
    if names := spec.features:
        spelt = len(names) <= MOST_FEATURES and not is_unnamed(spec, "feature")
        return counted(len(names), "feature") + f" ({'; '.join(names)})" * spelt
    seen = spec.preprocessing
    frames = f"its last {seen.stack} frames" if seen.stack > 1 else "the screen"
    extras = ["a plane for each kind of object"] * bool(seen.objects) + ["hint pixels drawn in"] * bool(spec.hints)
    return f"{frames} in grey at {seen.size} × {seen.size} pixels" + (f", with {listed(extras)}" if extras else "")


def size_sentence(deck: Deck, clips: GameClips, seconds: Iterable[float], ways: Collection[str]) -> str:
    """`seconds` are the lengths that its clips come to, and `ways` the `select` of each condition."""
    lengths = listed([f"{one:g}" for one in sorted({round(one, 2) for one in seconds})], "or")
    each = f"{counted(clips.count, 'clip')} of {'up to ' * ('episode' in ways)}{lengths} s"
    labels = [f"“{label}”" for label in clips.labels]
    pairs = "pair of " * ("disagreements" in ways and len(labels) > 2)
    whose = f" for each {pairs or 'of '}the agents {listed(labels)}" if len(labels) > 1 else ""
    if not clips.join:
        return f"The set “{deck.name}” had {each}{whose}."
    made = f"{'each ' * (clips.summaries > 1)}made of {each}"
    return f"The set “{deck.name}” had {counted(clips.summaries, 'summary video')}{whose}, {made}."


def arrangement_sentences(deck: Deck, clips: GameClips) -> Iterator[str]:
    if clips.variants > 1:
        yield f"There were {clips.variants} variants of each summary, from different games, and a person saw one."
    if clips.letters:
        yield "Each agent kept its letter, A or B, throughout a person's visit."
    if deck.task.arrangement == "match":
        yield "Where the pictures did not belong to the clip, they were those of a similar scene."


def look(deck: Deck, explanation: Explanation, *, pixels: bool = True) -> str:
    """Completes "participants saw ..."."""
    if deck.task.arrangement != "match":
        return describe(explanation, cite, pixels=pixels)
    return f"the plain clip, and {describe(explanation.model_copy(update={'layout': 'stills'}), cite, pixels=pixels)}"


def choice_sentence(select: str, *, by_action: bool, by_critic: bool = False, estimated: bool = False) -> str:
    if select == "decisive":
        return CHOSEN["surprising action" if estimated else "sure action" if by_action else "large move"]
    return CHOSEN["critic's highlights" if select == "highlights" and by_critic else select]


def answer_sentences(selection: Selection, spec: AgentSpec, flaws: Sequence[Flaw]) -> Iterator[str]:
    """For a task that asks what comes next."""
    if selection.asks_action(spec.game):
        yield from action_sentences(selection.horizon, selection.lasts * (selection.lasting_steps(spec) > 1), flaws)
    else:
        seconds = selection.horizon_seconds(spec.game)
        yield f"The right answer was the agent's net move on screen over the {seconds:g} s after the clip's last frame."
    yield from direction_sentences(selection.action_space(spec))
    if selection.stability:
        yield (
            f"A moment was kept only if at least {percent(selection.stability)} of {selection.replays} replays from "
            "the same state gave the same answer."
        )
    if selection.searched:
        yield from search_sentences(selection.count, selection.balance, selection.blind_limit, _rules(selection, flaws))


def failure_sentences(selection: Selection, horizon: float) -> Iterator[str]:
    """Recordings cannot be replayed, so their selection asks for no `stability`."""
    yield (
        f"A clip ended {horizon:.2g} s before its failure. In a safe clip's game none followed for another {CLEAR:g} s."
    )
    if selection.stability:
        yield (
            f"A moment was kept only if at least {percent(selection.stability)} of {selection.replays} replays from "
            "its last frame had the same outcome."
        )
    if selection.count >= selection.limited_from:
        rules = "any threshold fitted to one cue of these clips, other than the player's gap to an object,"
        yield from search_sentences(selection.count, False, selection.blind_limit, rules)


def _rules(selection: Selection, flaws: Sequence[Flaw]) -> str:
    """Those that the search holds to the limit, which are more in a larger set."""
    if "named rules" in flaws:
        return "a few simple, named rules"
    if selection.count <= SMALL_SET:
        return "a few simple rules"
    return f"simple rules, named or fitted to one visible cue{' in other games' * (selection.count < LARGE_SET)},"


def action_sentences(horizon: float | None, lasts: float, flaws: Sequence[Flaw]) -> Iterator[str]:
    answer = f"the agent's commonest action over {horizon:g} s from there" if horizon else "the action that it chose"
    frame = "one frame before the frame" if "late key" in flaws else "on the frame"
    yield f"Each clip ended {frame} on which the agent decided, and the right answer was {answer}."
    if lasts:
        yield f"The agent kept to that action for at least {lasts:g} s."


def direction_sentences(space: ActionSpace) -> Iterator[str]:
    for one in space.directed:
        near = f"Actions within {percent(one.idle)} of its range from the middle"
        treated = f"counted as “{NEITHER}”" if NEITHER in space.options else "were not asked about"
        yield f"The answer was the direction of “{one.name}”. {near} {treated}."


def values_clause(what: str, *, shared: bool) -> str:
    """`shared` says that some option stands for several actions."""
    return f"an option's value is {what} for {'the best of the actions that it stands for' if shared else 'its action'}"


def search_sentences(count: int, balance: bool, blind_limit: float, rules: str) -> Iterator[str]:
    """A set of one clip meets neither demand. Rare actions are left out of the balance, so no counts are promised."""
    if balance and count > 1:
        yield "The search balanced the right answers."
    if blind_limit < 1 and count > 1:
        yield f"The search let {rules} get at most {percent(blind_limit)} right."
