"""Moments that need no search: those named by seed and step, and whole games."""

from collections.abc import Callable, Collection

from agents.agent import Agent
from agents.errors import AgentError
from agents.moments.candidates import CandidateMoment, Scout
from agents.moments.foils import find_foils, with_foils
from agents.moments.next_action import replayer_for, scout_for
from agents.moments.pool import MomentPool
from agents.moments.survey import LONGEST_GAME, survey
from agents.playing.replaying import record
from agents.selection import Moment, Selection, controlled


def named_moments(
    agent: Agent,
    selection: Selection,
    predicted: bool,
    foils: bool,
    rejected: Collection[str],
    progress: Callable[[int, int], None],
) -> list[Moment]:
    if selection.select == "episode":
        return _whole_games(agent, selection, foils, rejected, progress)
    return _explicit_moments(agent, selection, predicted, foils, rejected, progress)


def _explicit_moments(
    agent: Agent,
    selection: Selection,
    predicted: bool,
    foils: bool,
    rejected: Collection[str],
    progress: Callable[[int, int], None],
) -> list[Moment]:
    """The researcher answers for balance and blind rules here. An answer must still be clear and stable."""
    scout = scout_for(agent.spec, selection, predicted)
    replayer = replayer_for(agent, selection) if predicted else None
    named: dict[int, tuple[CandidateMoment, Moment]] = {}
    spare: list[CandidateMoment] = []
    faults = []
    for seed in dict.fromkeys(place.seed for place in selection.at):
        steps = {number: place.step for number, place in enumerate(selection.at) if place.seed == seed}
        further = round(LONGEST_GAME * agent.spec.emulator.steps_per_second) if foils else 0
        last = max(selection.stop_at(max(steps.values()), scout.game), further)
        [(game, surveyed)] = survey(agent, [seed], last + scout.horizon, patient=True)
        spare += scout.candidates(game, surveyed) if foils else ()
        for number, step in steps.items():
            if (stop := selection.stop_at(step, scout.game)) + scout.horizon > len(surveyed):
                faults.append(f"Step {step} of seed {seed} is too late: that game ends after {len(surveyed)} steps.")
                continue
            candidate = scout.at(game, surveyed, stop)
            moment = candidate.moment(replayer.measure(candidate) if replayer and candidate.answer else None)
            if fault := _fault(moment, candidate, scout, rejected):
                faults.append(f"Step {step} of seed {seed} {fault}")
            named[number] = candidate, moment
            progress(len(named), selection.count)
    if faults:
        raise AgentError("\n".join(faults))
    candidates, moments = zip(*(named[number] for number in sorted(named)), strict=True)
    if not foils:
        return list(moments)
    pool = MomentPool()
    pool.extend([*candidates, *spare])
    if (found := find_foils(pool, range(len(moments)), rejected)) is None:
        raise AgentError(
            "The games under `at` have too little other play for foils. Use more seeds, or lower `seconds`."
        )
    return with_foils(moments, found)


def _fault(moment: Moment, candidate: CandidateMoment, scout: Scout, rejected: Collection[str]) -> str | None:
    if moment.key in rejected:
        return "was rejected, and nothing takes the place of a named moment. Take it out of `at`."
    if not scout.predicted:
        return None
    player = controlled(scout.game)
    if scout.selection.asks_action(scout.game):
        if moment.answer is None:
            return (
                "has no answer: two actions are equally common from there, or a continuous one has no clear direction. "
                "Try another step or `horizon`."
            )
    elif candidate.player is None:
        return "has no answer: the game is not in play there."
    if moment.stability is None:
        return f"has no answer: {player} makes no clear move, or play stops. Try another step or `horizon`."
    if moment.answer not in scout.options:
        return f"has no answer: {player} stays in place. Set `stay: true`, or try another step."
    if moment.stability < scout.selection.stability:
        return (
            f"is not stable: its answer, {moment.answer}, came back in {moment.stability:.0%} of replays. "
            f"Try another step, or lower `stability` from {scout.selection.stability:g}."
        )
    return None


def _whole_games(
    agent: Agent, selection: Selection, foils: bool, rejected: Collection[str], progress: Callable[[int, int], None]
) -> list[Moment]:
    """The first games of the seed. The foil of a whole game is another game."""
    needed = selection.count * (2 if foils else 1)
    seeds = (selection.game_seed(number) for number in range(selection.episodes))

    def play() -> Moment:
        if (seed := next(seeds, None)) is None:
            raise AgentError(
                f"{needed} games are needed besides those rejected. Raise `episodes` from {selection.episodes}."
            )
        recording = record(agent, seed, selection.clip_steps(agent.spec))
        return Moment(recording=recording, start=0, stop=len(recording))

    games = []
    for done in range(needed):
        progress(done, needed)
        games.append(play())
    for place in range(needed):
        while games[place].key in rejected:
            games[place] = play()
    progress(needed, needed)
    return with_foils(games[: selection.count], games[selection.count :]) if foils else games
