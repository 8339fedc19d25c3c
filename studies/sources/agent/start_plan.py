"""The jobs for games that people play: each game's first picture, and a trial of each adviser."""

import hashlib

from agents.environments.gymnasium.declaration import without_names
from agents.messages import Message, by_sentence
from saliency.explanation import Explanation
from saliency.scale import Scale
from studies.errors import StudyError
from studies.jobs.payloads import FrozenAgent, Payload
from studies.jobs.rendering.context import Rendering
from studies.jobs.rendering.work import each
from studies.protocols.content import Content, DraftItem, Drawn, Provenance, Span, Swatch
from studies.sources.agent.starts import Starts
from studies.studyfile.flow import Trials

TIE = 0.05  # of the mean distance between the best value and the worst
SLOW, TOO_SLOW = 0.1, 3.0  # seconds a move


class AdviserTrial(Payload, frozen=True):
    kind = "adviser"
    agent: FrozenAgent
    explanation: Explanation


class StartDrawing(AdviserTrial, frozen=True):
    kind = "start"
    seed: int


def start_items(rendering: Rendering, blocks: list[Trials]) -> list[DraftItem]:
    return [item for some in each(lambda trials: _items(rendering, trials), blocks) for item in some]


def _items(rendering: Rendering, trials: Trials) -> list[DraftItem]:
    bundle, work, items = rendering.bundle, rendering.work, rendering.drafts(trials)
    starts, deck = bundle.study.clips[trials.clips], bundle.deck(trials)
    assert isinstance(starts, Starts)
    own, seeds = bundle.cards[starts.agent], starts.seeds(trials.clips)
    world = hashlib.sha256(f"{without_names(own.spec.game)} {own.spec.emulator!r}".encode()).hexdigest()[:16]

    def fill(place: int) -> None:
        condition = deck.conditions[place]
        name, explanation = starts.adviser(condition), Explanation.model_validate(condition.look)
        agent = FrozenAgent.of(bundle.cards[name])
        # The explanation comes with each state, so a game's stored picture is plain.
        drawings = (StartDrawing(agent=agent, explanation=explanation.plain, seed=seed) for seed in seeds)
        trials_of = (AdviserTrial(agent=agent, explanation=one) for one in (explanation, Explanation()))
        tried, plain, *pictures = each(work.result_of, [*trials_of, *drawings])
        held = max(
            block.parameters.get("steps_per_move", 1) for block in bundle.study.blocks if block.deck == trials.deck
        )
        _check_speed(rendering, name, explanation, tried["seconds"] + (int(held) - 1) * tried["step_seconds"])
        scale = tried["scale"] if explanation.method else None
        legend = explanation.legend(own.spec.game, scale and Scale.model_validate(scale))
        swatches = tuple(Swatch(colour=one.colour, text=_worded(one.text), picture=one.picture) for one in legend)
        look = {"explanation": explanation.model_dump(mode="json", exclude_none=True), "scale": scale, "agent": name}
        look["tie"] = float(f"{TIE * plain['spread']:.3g}") if starts.tie is None else starts.tie
        for item, seed, drawn in zip(items, seeds, map(Drawn.of, pictures), strict=True):
            span = Span(agent=starts.agent, seed=seed, start=0, stop=1, key=f"{world}:{seed}")
            item.recipe, item.thumbnail = Provenance(spans=(span,)), item.thumbnail or drawn.thumbnail
            item.stimuli[condition.levels] = Content(sides=(drawn.side,), legend=swatches, look=look | {"seed": seed})

    each(fill, range(len(deck.conditions)))
    return items


def _worded(text: str) -> str:
    return text if isinstance(text, Message) else by_sentence(text)


def _check_speed(rendering: Rendering, agent: str, explanation: Explanation, seconds: float) -> None:
    what = f"a move in the game of {agent}" + (f" with {explanation.explain}" if explanation.explain else "")
    took = f"{what} took {seconds:.2g} s"
    if seconds > TOO_SLOW:
        raise StudyError(f"{took}, which is too slow to play. The limit is {TOO_SLOW:g} s")
    warning = f"{took}. People will notice the wait, and one core serves only {1 / seconds:.1g} moves a second"
    if seconds > SLOW and not any(known.startswith(f"{what} took") for known in rendering.findings.warnings):
        rendering.findings.warnings.append(warning)
