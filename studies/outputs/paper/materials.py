"""The agents, the clip sets and what each condition showed. The words come from the sources and the methods."""

from collections import Counter
from collections.abc import Iterator, Sequence

from agents.environments import environment
from agents.recording import Recording
from analysis.data.description import named
from analysis.phrases import counted, listed
from studies.models import Item, PlayedGame
from studies.protocols.content import Provenance
from studies.protocols.frozen import FrozenProtocol
from studies.sources.games.describing import scoped
from studies.sources.games.keeping import game_among
from studies.studyfile.flow import Trials

MOST_COUNTED = 6  # right answers in a sentence


def materials(protocol: FrozenProtocol) -> Iterator[str]:
    """Three paragraphs, in which nothing is said twice."""
    blocks = decks(protocol)
    sources = [(protocol.study.clips[trials.clips], protocol.bundle.deck(trials)) for trials in blocks]
    yield " ".join(dict.fromkeys(one for clips, deck in sources for one in clips.describe_agents(deck)))
    yield " ".join(_sets(protocol, blocks))
    yield " ".join(_conditions(protocol, blocks))


def decks(protocol: FrozenProtocol) -> list[Trials]:
    """The first block of each deck, with practice last."""
    found: dict[str, Trials] = {}
    for trials in sorted(protocol.study.blocks, key=lambda trials: trials.practice):
        found.setdefault(trials.deck, trials)
    return list(found.values())


def _sets(protocol: FrozenProtocol, blocks: Sequence[Trials]) -> Iterator[str]:
    """A set's size comes first, and sets of one size share that sentence."""
    sizes: dict[str, dict[str, None]] = {}
    versions: dict[str, dict[tuple[str, ...], str]] = {}
    for trials in blocks:
        name = f"“{trials.clips}”"
        first, *rest = [*protocol.study.clips[trials.clips].describe(protocol.bundle.deck(trials))] or [""]
        if first.startswith(start := f"The set {name} had "):
            sizes.setdefault(first.removeprefix(start), {})[name] = None
        else:
            rest.insert(0, first)
        sentences = filter(None, (*rest, *_opening(protocol, trials), *_keys(protocol, trials)))
        versions.setdefault(name, {}).setdefault(tuple(sentences), trials.block)
    for size, names in sizes.items():
        yield f"The sets {listed(names)} each had {size}" if len(names) > 1 else f"The set {listed(names)} had {size}"
    yield from scoped(
        "In",
        {
            name + f" as the block “{block}” used it" * (len(its) > 1): sentences
            for name, its in versions.items()
            for sentences, block in its.items()
        },
    )


def _keys(protocol: FrozenProtocol, trials: Trials) -> Iterator[str]:
    """Where rendering found the right answers, how often each is right."""
    deck, task = protocol.bundle.deck(trials), trials.asking
    scenes = {one.item: one.scene for one in protocol.stimuli.values() if one.deck == trials.deck}.values()
    counts = Counter(answer for scene in scenes for answer in task.reviewed_answers(scene)[:1])
    if (
        protocol.study.clips[trials.clips].finds_answers(deck)
        and not trials.practice
        and 0 < len(counts) <= MOST_COUNTED
    ):
        each = (f"“{answer}” was right for {counted(count, 'item')}" for answer, count in sorted(counts.items()))
        yield f"{listed(each)}."


def _opening(protocol: FrozenProtocol, trials: Trials) -> Iterator[str]:
    """Which sets have an opening has changed between releases, so the stored games are asked."""
    from agents.opening import opening_actions  # the web process loads this module, and needs no numpy

    moves = {name: environment(card.spec.game).moves for name, card in protocol.bundle.materials.cards.items()}
    if not (lengths := {name: its.opening for name, its in moves.items() if its and any(its.opening)}):
        return
    recipes = Item.objects.filter(protocol=protocol.pk, deck=trials.deck).values_list("recipe", flat=True)
    spans = [span for recipe in recipes for span in Provenance.model_validate(recipe).spans]
    spans = [span for span in spans if span.agent in lengths and not span.recording]
    stored = PlayedGame.objects.filter(protocol=protocol.pk).values_list("recording", flat=True)
    games, opened = list(map(Recording.model_validate, stored)), []
    for span in spans:
        if (game := game_among(games, span)) is None:
            yield "[Say whether the games began with random actions, which this protocol does not record.]"
            return
        actions = tuple(opening_actions(protocol.bundle.materials.cards[span.agent].spec, span.seed))
        opened.append(game.actions[: len(actions)] == actions)
    if any(opened):
        low, high = lengths[spans[opened.index(True)].agent]
        yield (
            f"{'The' if all(opened) else 'Some'} games began with {low:g} to {high:g} s of random actions, which no "
            "clip showed, since the agent otherwise takes the same route in every game. Its mean score is that of "
            "games without them."
        )


def _conditions(protocol: FrozenProtocol, blocks: Sequence[Trials]) -> Iterator[str]:
    """Conditions that look alike share a sentence. It names its sets unless it holds in all that show them."""
    looks: dict[tuple[str, str], dict[str, None]] = {}
    showing: dict[str, set[str]] = {}
    for trials in blocks:
        deck = protocol.bundle.deck(trials)
        for condition in deck.conditions:
            showing.setdefault(condition.name, set()).add(trials.deck)
            if words := protocol.study.clips[trials.clips].describe_condition(deck, condition):
                looks.setdefault((condition.name, words), {})[trials.deck] = None
    alike: dict[tuple[str, str], list[str]] = {}
    for (name, words), its in looks.items():
        used = dict.fromkeys(f"“{trials.block}”" for trials in protocol.study.blocks if trials.deck in its)
        where = f" in the block{'s' * (len(used) > 1)} {listed(used)}" * (set(its) != showing[name])
        alike.setdefault((words, where), []).append(named(name))
    for (words, where), names in alike.items():
        under = f"Under {listed(names)}{where}, participants" if protocol.study.conditions else f"Participants{where}"
        yield f"{under} saw {words}."
