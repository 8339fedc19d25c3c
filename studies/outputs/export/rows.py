"""The rows of the three tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import QuerySet

from analysis.reliance import advice_columns
from studies.fieldwork.items import TASK
from studies.fieldwork.responses.flags import raised
from studies.fieldwork.responses.viewings import openings, panel_rows
from studies.fieldwork.scoring import OF_TASK, Answer, Scoring
from studies.kinds.columns import ORIGINAL
from studies.models import Participant, Pool, Response
from studies.outputs.export.not_asked import not_asked_cells
from studies.outputs.export.past import renamed_factors
from studies.protocols.frozen import FrozenProtocol, frozen, levels_of
from studies.protocols.parts import parts_of
from studies.questions.base import TOTAL, tidy
from studies.questions.rules import not_asked
from studies.studyfile.question_columns import column_suffix, totalled, within_suffix
from studies.tasks.partial_credit import credit

Row = dict[str, Any]
ItemNames = dict[tuple[int, str, str], str]  # from protocol, deck and name to the name in the export
RESPONSES_AT_ONCE = 5000
FIELDS = ("entry", "condition", "stimulus", "flipped", "reloads")
ANSWER = ("status", "correct", "data", "created_at", "other_parts")


def item_rows(protocols: Sequence[FrozenProtocol], scoring: Scoring) -> tuple[list[Row], ItemNames]:
    """An item has the row of the first of these protocols that has it, with its newest key."""
    rows: dict[str, Row] = {}
    for protocol in protocols:
        blocks = {trials.deck: trials for trials in reversed(protocol.study.blocks)}
        groups = {deck: protocol.bundle.columns(trials).get("group") for deck, trials in blocks.items()}
        for item in (item for item in scoring.items.values() if item.protocol.pk == protocol.pk):
            newest, recipe = scoring.newest(item), item.recipe
            row: Row = {"item": item.name, "protocol": protocol.hash, "clips": item.first_block.clips}
            row |= {"answer_key": newest.first_block.asking.key(newest.scene)}
            row |= {"stability": recipe.stability, "thumbnail": item.row.thumbnail}
            row |= {"fails_at": newest.scene.fails_at}
            row |= {"group": its[item.row.position]} if (its := groups[item.row.deck]) else {}
            rows.setdefault(item.name, row | (dict(recipe.spans[0]) if recipe.spans else {}))
    return list(rows.values()), {place: item.name for place, item in scoring.items.items()}


def people_rows(people: QuerySet[Participant], scoring: Scoring) -> Iterator[tuple[Row, list[Row]]]:
    """Each participant's row, with the rows of their trials."""
    last, size = 0, 20
    while batch := list(people.filter(pk__gt=last).order_by("pk")[:size]):
        responses = Response.objects.filter(stage__participant__in=batch).order_by("stage_id", "attempt")
        theirs = defaultdict(list)
        for person, *response in responses.values_list(
            "stage__participant", *(f"stage__{name}" for name in FIELDS), *ANSWER
        ):
            theirs[person].append(response)
        yield from (_person(person, theirs[person.pk], scoring) for person in batch)
        last, size = batch[-1].pk, min(500, max(1, RESPONSES_AT_ONCE // (batch[-1].length or 1)))


def _person(person: Participant, responses: list[list[Any]], scoring: Scoring) -> tuple[Row, list[Row]]:
    protocol, flags = frozen(person.protocol_id), raised(person.counts)
    study, renamed = protocol.study, renamed_factors(protocol, scoring.protocol)

    def common(condition: str) -> Row:
        levels = {study.factor_of[level].name: level for level in levels_of(condition)}
        levels |= {new: levels[old] for new, old in renamed.items() if old in levels}
        marks = {"participant": person.pseudonym, "protocol": protocol.hash, "simulated": person.pool == Pool.SIMULATED}
        return {**marks, "condition": condition, **levels}

    row = common(person.condition) | {
        "slot": person.slot_number,
        "state": person.state,
        "late": person.late,
        "stages_done": person.position,
        "flags": ";".join(flags),
        "flag_reasons": "; ".join(flags.values()),
        "attention_failed": person.counts.get("attention_failed", 0),
        "comprehension_failed": person.counts.get("comprehension_failed", 0),
        "consent": person.consent,
        "started_at": _time(person.started_at),
        "finished_at": person.finished_at and _time(person.finished_at),
        "duration_s": person.finished_at and round((person.finished_at - person.started_at).total_seconds(), 1),
    }
    trials: list[Row] = []
    parts: dict[str, list[Any]] = defaultdict(list)  # of each total. A clip that failed to play leaves a None
    for index, condition, stimulus, flipped, reloads, status, correct, data, created_at, others in responses:
        entry = study.entries[index]
        if not (block := entry.step.trials):
            suffix = column_suffix(study, entry, levels_of(condition))
            row |= {column + suffix: value for column, value in data.items()}  # of several tries, the last
            continue
        shown, task = protocol.stimuli[stimulus], block.asking
        answer = Answer(person.pk, protocol.pk, index, condition, stimulus, status, correct, data)
        trial = {
            "shown": shown.condition,
            "block": block.block,
            "task": block.task,
            "practice": block.practice,
            "trial": len(trials) + 1,
            "item": scoring.trial(answer).item.name,
            "flipped": flipped if task.flips else None,
            "status": status,
            "reloads": reloads,
            "answered_at": _time(created_at),
        }
        trial |= {"variant": shown.variant} if shown.variant else {}
        earned = credit(shown.scene, data.get("response"))
        trial |= {column: earned.get(column) for column in protocol.bundle.credit_columns}
        if others:
            shown_parts = parts_of(protocol, index, stimulus, condition)
            data["panel_use"] = panel_rows(shown_parts, data.get("panel_use", []), others, flipped)
            if any(len(part.views) > 1 for part in shown_parts):
                elsewhere = sum(len(openings(pages)) for pages in others.values())
                data["panel_requests"] = data.get("panel_requests", 0) + elsewhere
        if block.advised_in_parts:
            trial |= _reliance(scoring, answer, shown.content.advice)
        marks = scoring.marks(answer)
        if scoring.changed_keys:
            trial |= {column + ORIGINAL: mark for column, mark in scoring.original_marks(answer).items()}
        trials.append(common(condition) | trial | data | marks)
        failed, missed = status == Response.Status.PLAYBACK_FAILURE, _missed(scoring, answer)
        for column in () if block.practice else {*totalled(block), *marks}.difference(OF_TASK):
            if marks.get(column) is not None or failed or column in missed:
                parts[column + TOTAL + within_suffix(study, levels_of(condition))].append(marks.get(column))
    if person.state == Participant.State.COMPLETED:
        row |= {total: tidy(sum(values)) for total, values in parts.items() if None not in values}
    return row | not_asked_cells(person, protocol), trials


def _reliance(scoring: Scoring, answer: Answer, advice: str) -> Row:
    """By the same key as `correct`, which stays as `scoring` marks it."""
    trial, first, final = scoring.trial(answer), answer.data.get("first_response"), answer.data.get("response")
    key, *also = (trial.then | (trial.now if scoring.rescores else {}))[TASK].accepted or [None]
    return {"advice": advice} | advice_columns(first, advice, final, key, also)


def _missed(scoring: Scoring, answer: Answer) -> list[str]:
    """The marks of questions in a part that failed to play."""
    asked = ((name, one) for name, one in scoring.trial(answer).then.items() if name not in not_asked(answer.data))
    return [column for name, one in asked if one.posed and not answer.reached(name) for column in one.keys]


def _time(moment: datetime) -> str:
    return moment.isoformat(timespec="milliseconds")
