"""Names an environment's actions and features: as declared, else as its family knows them, else neutrally."""

from collections.abc import Sequence

import gymnasium

from agents.environments.gymnasium.course import Course
from agents.environments.gymnasium.declaration import Declaration
from agents.environments.gymnasium.observations import feature_count, in_feature_order, is_picture
from agents.errors import AgentError
from agents.spec import Named, neutral_names


def name_actions(declared: Declaration, course: Course) -> tuple[str, ...]:
    count = int(course.env.action_space.n)
    known = course.family.action_names(course.env.unwrapped) if _holds(declared, course, "action") else ()
    return _own(declared, "action", count) or (tuple(known) if _fit(known, count) else neutral_names("action", count))


def name_features(declared: Declaration, course: Course) -> tuple[str, ...]:
    space = course.env.observation_space
    count = 0 if is_picture(space) else feature_count(space, declared.id)
    if (own := _own(declared, "feature", count)) or not count:
        return own and tuple(in_feature_order(space, own))
    known = course.family.feature_names(course.env.unwrapped, declared) if _holds(declared, course, "feature") else ()
    return tuple(in_feature_order(space, known)) if _fit(known, count) else neutral_names("feature", count)


def action_numbers(declared: Declaration, course: Course, actions: Sequence[str]) -> list[int]:
    """Of the actions in an agent's file. It may call them by its family's names though those do not hold here, or by
    neutral ones though better ones are known."""
    names, count = name_actions(declared, course), int(course.env.action_space.n)
    for each in (names, course.family.action_names(course.env.unwrapped), neutral_names("action", count)):
        if _fit(each, count) and set(actions) <= set(each):
            return [each.index(action) for action in actions]
    raise AgentError(f"{declared.id} has no action {min(set(actions) - set(names))!r}. Add the agent again.")


def _own(declared: Declaration, kind: Named, count: int) -> tuple[str, ...]:
    if (names := declared.names(kind)) and not _fit(names, count):
        raise AgentError(f"{declared.id} has {count} {kind}s, so `{kind}_names` needs {count} that differ.")
    return names


def _holds(declared: Declaration, course: Course, kind: Named) -> bool:
    # A plugin can register an id with wrappers that no declaration shows.
    return course.family.names_hold(declared, kind) and not gymnasium.spec(declared.id).additional_wrappers


def _fit(names: Sequence[str], count: int) -> bool:
    return len(names) == len(set(names)) == count and all(names)
