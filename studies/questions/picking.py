"""Questions in which people pick among options."""

import math
import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, model_validator

from studies.errors import BadAnswer, unknown
from studies.kinds.keys import Line, labelled
from studies.questions.base import (
    CONTROLS,
    ORDER,
    SCORE,
    AskedQuestion,
    Column,
    Fields,
    Question,
    Situation,
    Verdict,
    register,
    tidy,
)
from studies.questions.keys import AnswerKey, PointsKey
from studies.tasks import Cells, Option
from studies.tasks.choosing import OPTIONS, lettered, options_context
from studies.tasks.compare_agents import UNDECIDED, sides
from studies.texts.language import gettext, number

Options = Annotated[dict[Line, Line], BeforeValidator(labelled)]
ScreenOut = Annotated[tuple[str, ...], Field(description="Options that end the study for the person.")]


class Picking(Question):
    """Picks one option, unless a subclass says otherwise."""

    holds = "options"
    controls = OPTIONS

    @property
    def bounds(self) -> tuple[int, int]:
        """The fewest and the most options that people pick."""
        return 1, 1

    @property
    def screens(self) -> bool:
        return bool(self._screening)

    @property
    def _screening(self) -> tuple[str, ...]:
        return getattr(self, "screen_out", ())

    def check_keys(self, options: Collection[str], labels: Sequence[str]) -> None:
        """Raises a `ValueError` if an item's key is nothing that a person could answer."""
        right = self.right_answer(labels) or ()
        for option in (*(self.keys.points_for(labels) or ()), *right, *self._screening):
            if option not in options:
                raise ValueError(unknown("option", option, options))
        if len(set(right)) < len(right):
            raise ValueError("`answer` lists an option twice")

    def context(self, asked: AskedQuestion) -> dict[str, Any]:
        plain = [Option(*pair) for pair in asked.options.items()]
        return options_context(lettered(asked.options) if asked.on_trial else plain)

    def columns(self, asked: AskedQuestion) -> Iterator[Column]:
        yield from super().columns(asked)
        yield from self.option_columns(asked)
        if asked.shuffled:
            yield Column(self.name + ORDER, "order", f"The options of {self.name} as they were shown, joined by ;.")

    def with_columns(self, asked: AskedQuestion) -> Collection[str]:
        """The options that have a column of their own."""
        return self.listed(asked) if asked.on_trial else ()

    def option_columns(self, asked: AskedQuestion) -> Iterator[Column]:
        for option in self.with_columns(asked):
            meaning = f"1 if {option} was chosen in {self.name}, and 0 if not."
            yield Column(self.option_column(option), "chosen", meaning, option)

    def option_column(self, option: str) -> str:
        """No name holds "=", so these never clash with another column."""
        return f"{self.name}={option}"

    def listed(self, asked: AskedQuestion) -> Mapping[str, str]:
        """The options in an order that is the same for everyone."""
        return asked.options

    def picks(self, asked: AskedQuestion, fields: Fields) -> list[str]:
        values, (fewest, most) = list(asked.options), self.bounds
        picked = {values[asked.position(text, len(values))] for text in asked.sent(fields)}
        if len(picked) > most == 1:
            raise BadAnswer(gettext("Please choose one answer: {question}", question=asked.ask))
        if len(picked) > most:
            raise BadAnswer(
                gettext("Please choose at most {count} answers: {question}", count=most, question=asked.ask)
            )
        if 0 < len(picked) < fewest:
            raise BadAnswer(
                gettext("Please choose at least {count} answers: {question}", count=fewest, question=asked.ask)
            )
        return [value for value in self.listed(asked) if value in picked]

    def read(self, asked: AskedQuestion, fields: Fields, late: bool) -> Cells:
        picked = self.picks(asked, fields)
        each = {self.option_column(option): self.cell(option, picked, late) for option in self.with_columns(asked)}
        order = {self.name + ORDER: ";".join(asked.options)} if asked.shuffled else {}
        return {self.name: ";".join(picked) or None, **each, **order}

    def cell(self, option: str, picked: list[str], late: bool) -> float | None:
        return option in picked if picked else None

    def picked(self, value: str | None) -> list[str]:
        """The options in a stored value."""
        return [] if value is None else [value]

    def marks(self, asked: AskedQuestion, value: Any) -> Cells:
        worth = asked.points
        score = None if worth is None else tidy(sum(worth.get(option, 0) for option in self.picked(value)))
        return super().marks(asked, value) | {self.name + SCORE: score}

    def screens_out(self, value: Any) -> bool:
        return any(option in self._screening for option in self.picked(value))

    def best(self, asked: AskedQuestion) -> list[str]:
        """The options that earn the most points."""
        worth, (fewest, most) = asked.points or {}, self.bounds
        ranked = sorted(self.listed(asked), key=lambda option: -worth.get(option, 0))
        return ranked[: min(max(sum(worth.get(option, 0) > 0 for option in ranked), fewest), most)]

    def feedback(self, asked: AskedQuestion, cells: Mapping[str, Any]) -> Verdict | None:
        verdict = super().feedback(asked, cells)
        if asked.points is None:
            return verdict
        best, verdict = self.best(asked), verdict or Verdict(asked.ask, None, [])
        points = number(cells.get(self.name + SCORE) or 0), number(tidy(sum(asked.points.get(one, 0) for one in best)))
        opening = gettext("Your points: {count} of {most}.", count=points[0], most=points[1])
        words = gettext("The best answer was: {answer}", answer=", ".join(asked.options[one] for one in best))
        return verdict._replace(lines=[*verdict.lines, (opening, words)])

    def simulate(self, asked: AskedQuestion, rng: random.Random, knows: bool | None) -> dict[str, list[str]]:
        return {asked.field: [str(list(asked.options).index(one)) for one in self.simulated(asked, rng, knows)]}

    def simulated(self, asked: AskedQuestion, rng: random.Random, knows: bool | None) -> Sequence[str]:
        """It passes every check, so that the whole flow is exercised."""
        fewest, most = self.bounds
        if asked.answer and knows is not False:
            return asked.answer if most > 1 else [rng.choice(asked.answer)]
        if asked.points and knows:
            return self.best(asked)
        fine = [option for option in asked.options if option not in self._screening]
        fine = fine if len(fine) >= fewest else list(asked.options)
        return rng.sample(fine, fewest if knows is None else rng.randint(fewest, min(most, len(fine))))


class Listed(Picking):
    """Its options stand in the study file."""

    options: Options = Field(default_factory=dict, max_length=50, description="A list, or `stored value: label`.")
    answer: AnswerKey = None

    @model_validator(mode="after")
    def _answerable(self) -> Self:
        self.check()
        for label in {"", *(label for labels in self.keys.labels.values() for label in labels)}:
            self.check_keys(self.options, [label])
        return self

    @classmethod
    def starting_keys(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        return {} if "options" in given else {"options": ["", ""]}

    def check(self) -> None:
        if len(self.options) < 2:
            raise ValueError(f"{self.name!r} needs two `options` or more, or another `type`")

    def pose(self, situation: Situation, field: str) -> AskedQuestion | None:
        options, rng = list(self.options.items()), situation.rng
        mixed = dict(rng.sample(options, len(options)) if rng else options)
        return (asked := super().pose(situation, field)) and replace(asked, options=mixed, shuffled=rng is not None)

    def listed(self, asked: AskedQuestion) -> Mapping[str, str]:
        return self.options

    @property
    def legend(self) -> str:
        return "; ".join(value if value == label else f"{value} = {label}" for value, label in self.options.items())


@register
class Choice(Listed):
    """People pick one option."""

    kind = "choice"

    points: PointsKey = None
    attention: str | None = Field(None, description="Makes it an attention check, which this option passes.")
    screen_out: ScreenOut = ()

    def check(self) -> None:
        super().check()
        if self.attention is not None and self.attention not in self.options:
            raise ValueError(unknown("option", self.attention, self.options))

    @property
    def checks_attention(self) -> bool:
        return self.attention is not None

    @property
    def value_labels(self) -> Mapping[str, str]:
        return self.options

    def describe(self) -> str:
        return f"one of {len(self.options)} options"

    def meaning(self, asked: AskedQuestion) -> str:
        return f"One of: {self.legend}."

    def chance(self, asked: AskedQuestion) -> float:
        return len(asked.answer or ()) / len(self.options)

    def fails_attention(self, value: Any, late: bool) -> bool:
        return self.attention not in (None, value) and not (late and value is None)

    def simulated(self, asked: AskedQuestion, rng: random.Random, knows: bool | None) -> Sequence[str]:
        return [self.attention] if self.attention else super().simulated(asked, rng, knows)


class Several(Listed):
    """Its answer is several options, joined by semicolons."""

    joiner: ClassVar[str] = ";"

    max: int | None = Field(None, description="The most options to choose or rank. Default: all.")

    def check(self) -> None:
        super().check()
        if any(";" in option for option in self.options):
            raise ValueError("chosen options are exported with ; between them, so write `stored value: label` here")
        if any(limit not in (None, *range(1, len(self.options) + 1)) for limit in (getattr(self, "min", 1), self.max)):
            raise ValueError(f"`min` and `max` count options here: give a whole number from 1 to {len(self.options)}")
        if self.bounds[0] > self.bounds[1]:
            raise ValueError("`min` must not be above `max`")

    def check_keys(self, options: Collection[str], labels: Sequence[str]) -> None:
        super().check_keys(options, labels)
        (fewest, most), right = self.bounds, self.right_answer(labels)
        if right and not fewest <= len(right) <= most:
            wanted = fewest if fewest == most else f"{fewest} to {most}"
            raise ValueError(f"people give {wanted} of the options, so an `answer` of {len(right)} is never right")

    def right_answer(self, labels: Sequence[str]) -> tuple[str, ...] | None:
        right = self.keys.answer_for(labels)  # which may list options as the export does
        return tuple(part.strip() for part in right.split(";")) if isinstance(right, str) else right

    def picked(self, value: str | None) -> list[str]:
        return [] if value is None else value.split(";")


@register
class Multiple(Several):
    """People tick several options."""

    kind = "multiple"
    rule = "just the options of the key were chosen"
    controls = CONTROLS / "multiple.html"

    min: int | None = Field(None, description="The fewest options to choose. Default: 1.")
    points: PointsKey = None
    screen_out: ScreenOut = ()

    @property
    def bounds(self) -> tuple[int, int]:
        return self.min or 1, self.max or len(self.options)

    def describe(self) -> str:
        fewest, most = self.bounds
        return f"{most if fewest == most else f'{fewest} to {most}'} of {len(self.options)} options"

    def meaning(self, asked: AskedQuestion) -> str:
        how_many = "From {} to {}".format(*self.bounds) if self.min or self.max else "Any"
        return f"{how_many} of these, joined by a semicolon: {self.legend}."

    def context(self, asked: AskedQuestion) -> dict[str, Any]:
        fewest, most = self.bounds
        if fewest == most:
            hint = gettext("Choose {count}.", count=most)
        elif self.min and self.max:
            hint = gettext("Choose from {low} to {high}.", low=fewest, high=most)
        elif self.max:
            hint = gettext("Choose up to {count}.", count=most)
        else:
            hint = gettext("Choose at least {count}.", count=fewest) if self.min else gettext("Choose one or more.")
        return {"labels": list(asked.options.values()), "fewest": fewest, "most": most, "hint": hint}

    def chance(self, asked: AskedQuestion) -> float | None:
        """Where people decide how much to choose, guessing has no one chance."""
        fewest, most = self.bounds
        return 1 / math.comb(len(self.options), most) if fewest == most else None

    def cell(self, option: str, picked: list[str], late: bool) -> float | None:
        """To tick nothing is an answer, if there was time."""
        return None if late and not picked else option in picked

    def is_right(self, answer: tuple[str, ...], value: Any) -> bool:
        return set(self.picked(value)) == set(answer)


@register
class Ranking(Several):
    """People put the options in order."""

    kind = "ranking"
    rule = "the order was that of the key"
    in_order = True
    controls = CONTROLS / "ranking.html"

    @property
    def places(self) -> int:
        return self.max or len(self.options)

    @property
    def bounds(self) -> tuple[int, int]:
        return self.places, self.places

    def describe(self) -> str:
        return f"a ranking of {f'{self.max} of ' * (self.places < len(self.options))}{len(self.options)} options"

    def meaning(self, asked: AskedQuestion) -> str:
        return f"{self.places} of these from first to last, joined by a semicolon: {self.legend}."

    def context(self, asked: AskedQuestion) -> dict[str, Any]:
        return {"labels": list(asked.options.values()), "places": range(self.places)}

    def with_columns(self, asked: AskedQuestion) -> Collection[str]:
        return self.options

    def option_columns(self, asked: AskedQuestion) -> Iterator[Column]:
        for option in self.options:
            yield Column(self.option_column(option), "place", f"The place of {option} in {self.name}, from 1.", option)

    def chance(self, asked: AskedQuestion) -> float:
        return 1 / math.perm(len(self.options), self.places)

    def picks(self, asked: AskedQuestion, fields: Fields) -> list[str]:
        values, sent = list(asked.options), (asked.sent(fields, place) for place in range(self.places))
        ranked = [values[asked.position(texts[0], len(values))] for texts in sent if texts]
        if ranked and len(set(ranked)) < self.places:
            raise BadAnswer(gettext("Please put a different answer in each place: {question}", question=asked.ask))
        return ranked

    def cell(self, option: str, picked: list[str], late: bool) -> float | None:
        return picked.index(option) + 1 if option in picked else None

    def is_right(self, answer: tuple[str, ...], value: Any) -> bool:
        return tuple(self.picked(value)) == answer

    def simulate(self, asked: AskedQuestion, rng: random.Random, knows: bool | None) -> dict[str, list[str]]:
        positions = super().simulate(asked, rng, knows)[asked.field]
        return {f"{asked.field}-{place}": [position] for place, position in enumerate(positions)}


@register
class WhichAgent(Picking):
    """People pick one of the two agents on a trial."""

    kind = "agent"
    paired = True

    answer: AnswerKey = None
    points: PointsKey = None
    cant_tell: bool = Field(True, description="Whether people may say that they cannot tell.")

    def pose(self, situation: Situation, field: str) -> AskedQuestion | None:
        scene = situation.scene
        options = sides(scene, situation.flipped, self.cant_tell) if scene and scene.options else {}
        return (asked := super().pose(situation, field)) and replace(asked, options=options)

    def describe(self) -> str:
        return "one of the two agents" + ", or that they could not tell" * self.cant_tell

    def meaning(self, asked: AskedQuestion) -> str:
        return f"The chosen agent's label{f', or {UNDECIDED}' * self.cant_tell}."

    def chance(self, asked: AskedQuestion) -> float:
        return len(asked.answer or ()) / 2
