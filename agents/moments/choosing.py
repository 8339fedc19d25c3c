"""Chooses a set's moments in one process. A study shares the same steps out among its workers."""

from collections.abc import Callable, Collection

from agents.agent import Agent
from agents.errors import AgentError
from agents.moments.composing import Composer
from agents.moments.failures import FailureComposer, Shortlist, prospect_failures, replay_matches
from agents.moments.fitting import fit_on_other_games, measure
from agents.moments.named import named_moments
from agents.moments.prospecting import SearchedGame, prospect
from agents.moments.shortfall import advised
from agents.moments.survey import revisit
from agents.selection import Moment, MomentSet, Selection


def search_game(
    agent: Agent,
    selection: Selection,
    number: int,
    *,
    predicted: bool,
    foils: bool,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> SearchedGame:
    if selection.of_failures:
        return prospect_failures(agent, selection, number)
    return prospect(agent, selection, number, predicted=predicted, foils=foils, progress=progress)


def choose_moments(
    agent: Agent,
    selection: Selection,
    *,
    predicted: bool = True,
    foils: bool = False,
    rejected: Collection[str] = (),
    unlike: Collection[Moment] = (),
    progress: Callable[[int, int], None] | None = None,
) -> MomentSet:
    """Chooses the moments that `selection` describes. The same arguments give the same set.

    With `predicted`, each moment gets an answer that is stable under replay. With `foils`, each gets another moment
    from a similar scene. Moments and foils whose keys are in `rejected` are replaced, and the others keep their places.
    So is a searched moment that ends on nearly the same scene as one of `unlike`, which this agent must have played.
    Raises AgentError, saying what to relax, if too few qualify.
    """
    if problems := selection.problems(agent.spec, predicted=predicted):
        raise AgentError("\n".join(problems))
    if selection.select == "disagreements":
        raise AgentError("`select: disagreements` needs two agents. Use `agents.choose_disagreements`.")
    report = progress or (lambda done, total: None)
    predicted = predicted or selection.of_failures
    options = selection.answers(agent.spec) if predicted else ()

    def search(keys: Selection) -> MomentSet:
        def searched(number: int) -> SearchedGame:
            # Nobody knows yet how many games it will take.
            report(keys.count * number // (number + keys.first_games // 2 + 1), keys.count)
            return search_game(agent, keys, number, predicted=predicted, foils=foils)

        def games(numbers: range) -> list[SearchedGame]:
            return list(map(searched, numbers))

        def replayed(shortlists: list[Shortlist]) -> list[list[float | None]]:
            return [replay_matches(agent, keys, one) for one in shortlists]

        foreign = fit_on_other_games(agent, keys) if predicted else []
        if keys.searched:
            composer = (
                FailureComposer(games, keys, replayed, agent.spec.game)
                if keys.of_failures
                else Composer(games, keys, options, foreign)
            )
            moments = composer.compose(foils, rejected, [revisit(agent, moment)[-1] for moment in unlike])
            report(keys.count, keys.count)
        else:
            moments = named_moments(agent, keys, predicted, foils, rejected, report)
        scores = measure(agent, keys, moments, foreign) if predicted else {}
        return MomentSet(moments=tuple(moments), options=options, blind_scores=scores)

    return advised(selection, search, lasting=predicted and selection.lasting_steps(agent.spec) > 1)
