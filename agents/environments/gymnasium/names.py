"""Names an environment's actions and features: as declared, else as its family knows them, else neutrally."""

from collections.abc import Sequence
from typing import Any

import gymnasium
from pydantic import ValidationError

from agents.environments.gymnasium.course import Course
from agents.environments.gymnasium.declaration import Declaration
from agents.environments.gymnasium.dimensions import KNOWN, action_count, ranges
from agents.environments.gymnasium.observations import feature_count, in_feature_order, is_picture
from agents.errors import AgentError, describe
from agents.spec import Dimension, Named, neutral_names


def name_actions(declared: Declaration, course: Course) -> tuple[str, ...]:
    count, known = (
        action_count(course.env.action_space),
        _known_names(course) if _holds(declared, course, "action") else (),
    )
    return _own(declared, "action", count) or (tuple(known) if _fit(known, count) else neutral_names("action", count))


def name_dimensions(declared: Declaration, course: Course) -> tuple[Dimension, ...]:
    """Discrete actions have none."""
    ends, names = ranges(course.env.action_space), name_actions(declared, course)
    if len(declared.action_ends) not in (0, len(ends)):
        raise AgentError(f"{declared.id} has {len(ends)} continuous dimensions, so `action_ends` needs as many pairs.")
    known = _known_dimensions(course) if _holds(declared, course, "action") else []
    dimensions = []
    for place, (low, high) in enumerate(ends):
        keys = (known[place] if known else {}) | {"name": names[place], "low": low, "high": high}
        keys |= dict(zip(("less", "more"), declared.action_ends[place], strict=True)) if declared.action_ends else {}
        try:
            dimensions.append(Dimension(**keys))
        except ValidationError as error:
            raise AgentError(f"the `action_ends` of {declared.id} cannot be used: {describe(error)}") from error
    return tuple(dimensions)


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
    names, count = name_actions(declared, course), action_count(course.env.action_space)
    for each in (names, _known_names(course), neutral_names("action", count)):
        if _fit(each, count) and set(actions) <= set(each):
            return [each.index(action) for action in actions]
    raise AgentError(f"{declared.id} has no action {min(set(actions) - set(names))!r}. Add the agent again.")


def _known_dimensions(course: Course) -> list[dict[str, Any]]:
    known = KNOWN.get(type(course.env.unwrapped).__name__, [])
    return known if len(known) == len(ranges(course.env.action_space)) else []


def _known_names(course: Course) -> Sequence[str]:
    return [one["name"] for one in _known_dimensions(course)] or course.family.action_names(course.env.unwrapped)


def _own(declared: Declaration, kind: Named, count: int) -> tuple[str, ...]:
    if (names := declared.names(kind)) and not _fit(names, count):
        raise AgentError(f"{declared.id} has {count} {kind}s, so `{kind}_names` needs {count} that differ.")
    return names


def _holds(declared: Declaration, course: Course, kind: Named) -> bool:
    # A plugin can register an id with wrappers that no declaration shows.
    return course.family.names_hold(declared, kind) and not gymnasium.spec(declared.id).additional_wrappers


def _fit(names: Sequence[str], count: int) -> bool:
    return len(names) == len(set(names)) == count and all(names)
