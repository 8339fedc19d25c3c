"""What each column of an export holds, which decides whether it can be published. A column is left out until something
here declares it, so a new one is safe from its first day."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum

from analysis.plan.questions import questions
from analysis.traits import trait_of
from studies.kinds.columns import ORIGINAL
from studies.protocols.frozen import FrozenProtocol
from studies.questions import AskedQuestion, Column
from studies.questions.likert import Likert
from studies.questions.numbers import Slider
from studies.questions.of_trials import OPTION_ORDER
from studies.questions.picking import Ranking
from studies.questions.rules import NOT_ASKED
from studies.studyfile.advice_columns import advice_meanings
from studies.studyfile.forms import written_questions
from studies.studyfile.question_columns import cells_at, pages, part_times
from studies.tasks import Scene


class Kind(Enum):
    """From the most harmless on. Of two declarations of one column, as after an amendment, the later here holds."""

    NUMBER = "a measure"
    LABEL = "words of ours or of the researcher's"
    PSEUDONYM = "a pseudonym"
    # What a survey asks about the person.
    BRANCH = "what an earlier answer kept from being asked"
    OPTION = "an answer about the person"
    AMOUNT = "a number about the person, from too few people to put into bands"
    # These are removed.
    DEVICE = "the size of the person's screen"
    DURATION = "how long the person took, which the recruiter holds beside their ID"
    ARRIVAL = "the order of arrival"
    TIME = "dates and times"
    UNDECLARED = "not declared as something that can be published"
    TEXT = "free text"


BACKGROUND = (Kind.BRANCH, Kind.OPTION, Kind.AMOUNT)
COMMON = {Kind.PSEUDONYM: "participant", Kind.LABEL: "protocol condition", Kind.NUMBER: "simulated"}
OF_TRIAL = {Kind.LABEL: "block item status", Kind.NUMBER: "practice trial"}
# Our own columns, by table. The item table says nothing of people.
FIXED = {
    "participants": {
        Kind.LABEL: "state flags flag_reasons consent",
        Kind.NUMBER: "late stages_done attention_failed comprehension_failed",
        Kind.DURATION: "duration_s",
        Kind.BRANCH: NOT_ASKED,
        Kind.ARRIVAL: "slot",
        Kind.TIME: "started_at finished_at",
    },
    "trials": {
        Kind.LABEL: f"shown task variant response answer_key {OPTION_ORDER} {NOT_ASKED}",
        Kind.NUMBER: "flipped correct rating confidence value_loss rank rt_ms server_ms clip_viewings watched replays "
        "reloads stalls dropped_frames hidden_ms panel_pauses panel_scrubs panel_slider_moves "
        "panel_enlargements pasted",
        Kind.DEVICE: "display_width display_height",
        Kind.TIME: "answered_at",
        Kind.TEXT: "reason game_error",
    },
    "moves": {
        Kind.NUMBER: "seed move action reward agent_action advice value_loss rt_ms agreement advice_correct asked "
        "first_action",
    },
    "panels": {
        Kind.LABEL: "heading kind",
        Kind.NUMBER: "revealed part place side used visible_ms plays watched pauses scrubs slider_moves enlargements "
        "enlarged_ms requests first_request_ms",
    },
}
# By the kind that a type of question gives its column.
OF_QUESTIONS = dict.fromkeys(("number", "correct", "score", "chosen", "place"), Kind.NUMBER)
OF_QUESTIONS |= {"options": Kind.LABEL, "order": Kind.LABEL, "text": Kind.TEXT}
OF_PERSON = {"number": Kind.AMOUNT, "options": Kind.OPTION, "order": Kind.LABEL, "text": Kind.TEXT}
Declaration = tuple[str, str, Kind]  # table, column and kind


class Kinds:
    """Those of one study's columns, under all its protocols."""

    def __init__(self, protocols: Sequence[FrozenProtocol], in_force: FrozenProtocol) -> None:
        self._declared: dict[tuple[str, str], set[Kind]] = defaultdict(set)
        design = in_force.bundle.outline()
        outcomes = {question.outcome for question in questions(in_force.study.analysis, design)}
        outcomes |= {column for stem in outcomes for column in design.rounds.get(stem, ())}
        for protocol in protocols:
            for table, column, kind in (*_of_design(protocol), *_of_trials(protocol), *_of_surveys(protocol, outcomes)):
                self._declared[table, column].add(kind)

    def of(self, table: str, column: str) -> Kind:
        if table == "items":
            return Kind.LABEL
        column = column.removesuffix(ORIGINAL)
        fixed = (COMMON, FIXED.get(table, {}), {} if table == "participants" else OF_TRIAL)
        kinds = {kind for part in fixed for kind, names in part.items() if column in names.split()}
        return max(kinds | self._declared[table, column], key=list(Kind).index, default=Kind.UNDECLARED)


def _of_design(protocol: FrozenProtocol) -> Iterator[Declaration]:
    design = protocol.bundle.outline()
    for factor in design.factors:
        yield from ((table, factor.name, Kind.LABEL) for table in ("participants", "trials"))
    yield from (("participants", name, Kind.NUMBER) for name in design.measures)
    yield from (("trials", name, Kind.NUMBER) for name in design.task_outcomes)
    for name in advice_meanings(protocol.study):
        yield "trials", name, Kind.LABEL if name in ("first_response", "advice") else Kind.NUMBER
    listing = {block.name for block in design.blocks if block.responses}
    for block in protocol.study.blocks:
        yield from (("trials", name, Kind.NUMBER) for name in part_times(block).values())
        task = block.asking
        if type(task).__module__.startswith("studies."):  # none of ours lets people type
            yield from (("trials", name, Kind.NUMBER) for name in task.columns)
        elif "response" in task.columns and block.block not in listing:
            yield from (("trials", name, Kind.UNDECLARED) for name in ("response", "first_response"))


def _of_trials(protocol: FrozenProtocol) -> Iterator[Declaration]:
    study = protocol.study
    for entry in study.entries:
        if trials := entry.step.trials:
            items = {one.scene.options: one for one in protocol.stimuli.values() if one.deck == trials.deck}
            scenes = [("", Scene()), *((one.item, one.scene) for one in items.values())]
            for cell in cells_at(study, entry):
                for item, scene in scenes:
                    for asked in written_questions(study, trials, cell, item, scene, "any" * trials.shuffle_options):
                        yield from (("trials", one.name, _of_question(one)) for one in asked.columns)


def _of_surveys(protocol: FrozenProtocol, outcomes: set[str]) -> Iterator[Declaration]:
    for page in pages(protocol.study):
        scored = {part for score in page.survey.scores.values() for part in score.parts(page.survey.questions)}
        for asked in page.questions:
            names = {column.name + page.suffix for column in asked.columns}
            personal = _about_the_person(asked, measured=asked.question.name in scored or bool(names & outcomes))
            for column in asked.columns:
                kind = OF_PERSON.get(column.kind, Kind.UNDECLARED) if personal else _of_question(column)
                yield "participants", column.name + page.suffix, kind


def _of_question(column: Column) -> Kind:
    return OF_QUESTIONS.get(column.kind, Kind.UNDECLARED)


def _about_the_person(asked: AskedQuestion, *, measured: bool) -> bool:
    """Any survey question may be, unless it is a rating, a test or a part of what the study measures."""
    question = asked.question
    tested = question.checks_attention or any(key is not None for key in question.keys)
    return bool(trait_of(question.name)) or not (measured or tested or isinstance(question, Likert | Slider | Ranking))
