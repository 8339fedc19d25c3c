"""The columns of each table with their meanings. Protocols of one study may differ, so their columns are united."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from studies.fieldwork.scoring import OF_TASK, Scoring
from studies.kinds import columns
from studies.outputs.export import question_meanings
from studies.outputs.export.moves import move_columns
from studies.outputs.export.past import renamed_factors
from studies.outputs.export.writers import Answer
from studies.protocols.frozen import FrozenProtocol
from studies.studyfile.advice_columns import OF_PANELS, advice_meanings, has_requests
from studies.studyfile.flow import Trials
from studies.studyfile.question_columns import part_times
from studies.tasks.partial_credit import EMPTY

FAILS_AT = "The second of the clip's time at which it goes wrong, which may lie after its end. Empty for a safe clip."
Meanings = dict[str, str]  # a table's columns in order, with their descriptions


@dataclass(frozen=True)
class Codebook:
    tables: dict[str, Meanings]
    answers: dict[str, Answer]  # the columns that hold them


def codebook(protocols: Sequence[FrozenProtocol], scoring: Scoring) -> Codebook:
    each = {protocol.hash[:12]: _columns(protocol, scoring.protocol) for protocol in protocols}
    tables = {name: _united({hash: own[name] for hash, own in each.items()}) for name in ("trials", "participants")}
    answers: dict[str, Answer] = {"response": "option", "answer_key": "option", "reason": "free text"}
    if any(block.advised_in_parts for protocol in protocols for block in protocol.study.blocks):
        answers |= {"first_response": "option", "advice": "option"}
    if scoring.rescores:
        tables["trials"] = _with_originals(tables["trials"], {change.column for change in scoring.changed_keys})
        answers["answer_key" + columns.ORIGINAL] = "option"
    for protocol in protocols:
        for column in (*question_meanings.of_trials(protocol), *question_meanings.of_surveys(protocol.study)):
            answers.setdefault(column, "option")
        answers |= dict.fromkeys(question_meanings.free_text(protocol.study), "free text")
    items = dict(columns.ITEMS)
    if any("group" in protocol.bundle.columns(trials) for protocol in protocols for trials in protocol.study.blocks):
        items = _after("clips", items, "group", columns.GROUP)
    if any(shown.scene.fails_at for protocol in protocols for shown in protocol.stimuli.values()):
        items = _after("answer_key", items, "fails_at", FAILS_AT)
    panels = {"panels": dict(columns.PANELS)} if any(map(_has_panels, protocols)) else {}
    if any("panel_requests" in own["trials"] for own in each.values()):
        panels["panels"] |= OF_PANELS
    if any(block.parts or block.advised_in_parts for protocol in protocols for block in protocol.study.blocks):
        panels["panels"] = _after("revealed", panels["panels"], "part", columns.PART)
    return Codebook(tables | {"items": items} | panels | move_columns(protocols), answers)


def _with_originals(trials: Meanings, rescored: set[str]) -> Meanings:
    table = {}
    for column, meaning in trials.items():
        table[column] = meaning
        if column in rescored or (column in OF_TASK and "correct" in rescored):
            original = column + columns.ORIGINAL
            table[column] += " Where an amendment corrected a key, that of the last protocol holds for everyone."
            table[original] = f"{column} by the key of this person's own protocol, which any feedback followed."
    return table


def _has_panels(protocol: FrozenProtocol) -> bool:
    """Where each trial is one clip that plays through, the trial table says all."""
    study, contents = protocol.study, (shown.content for shown in protocol.stimuli.values())
    several = any(sum(len(side.panels) for side in one.sides) > 1 or len(one.files) != 1 for one in contents)
    free = any(block.parts or block.advised_in_parts or block.player == "free" for block in study.blocks)
    return several or free or has_requests(study) or bool(study.analysis.exclude.panel_use)


def _columns(protocol: FrozenProtocol, current: FrozenProtocol) -> dict[str, Meanings]:
    study, trials, people = protocol.study, dict(columns.TRIALS), dict(columns.PARTICIPANTS)
    for task in dict.fromkeys(type(block.asking) for block in study.blocks):
        for column, meaning in task.columns.items():
            if column not in trials:
                trials = _after(list(trials)[list(trials).index("confidence") - 1], trials, column, "")
            trials[column] = f"{trials[column]} In {task.name}: {meaning}.".lstrip()
    for column, meaning in reversed(protocol.bundle.credit_meanings.items()):
        trials = _after("correct", trials, column, f"Partial credit: {meaning}. {EMPTY[column]}")
    for column, meaning in advice_meanings(study).items():
        trials = _after(list(trials)[list(trials).index("rating") - 1], trials, column, meaning)
    if protocol.has_variants:
        trials = _after("item", trials, "variant", columns.VARIANT)
    trials["response"] += "".join(dict.fromkeys(_asked(protocol, one) for one in study.blocks if one.asking.chooses))
    for column, meaning in question_meanings.of_trials(protocol).items():
        trials = _after(list(trials)[list(trials).index("confidence") - 1], trials, column, meaning)
    for place, column in sorted({pair for block in study.blocks for pair in part_times(block).items()}, reverse=True):
        trials = _after("rt_ms", trials, column, f"As rt_ms, for part {place + 1}. Empty if its time ran out.")
    for column, words in dict.fromkeys(pair for block in study.blocks for pair in _reworded(block)):
        trials[column] += words
    for factor in study.conditions:
        meaning = f"The level of this {factor.assign}-participants factor: {', '.join(factor.levels)}."
        trials = _after("condition", trials, factor.name, meaning)
        if factor.assign == "between":
            people = _after("condition", people, factor.name, meaning)
    for new, old in renamed_factors(protocol, current).items():
        for table in (trials, people):
            if old in table:
                table[new] = f"A copy of {old}, as this factor was named then."
    return {"trials": trials, "participants": people | question_meanings.of_surveys(study)}


def _united(tables: dict[str, Meanings]) -> Meanings:
    """Of one table under each protocol. Where they do not all agree, each meaning names the protocols that had it."""
    order: Meanings = {}
    for table in tables.values():
        for before, column in pairwise(["", *table]):
            if column not in order:
                order = _after(before, order, column, "") if before else {column: ""} | order
    for column in order:
        holders = defaultdict(list)
        for protocol, table in tables.items():
            holders[table.get(column)].append(protocol)
        if len(holders) == 1:
            [order[column]] = filter(None, holders)
        else:
            order[column] = " ".join(
                f"Protocol{'s' * (len(names) > 1)} {', '.join(names)}: {meaning or 'No such column.'}"
                for meaning, names in holders.items()
            )
    return order


def _after(earlier: str, table: Meanings, column: str, meaning: str) -> Meanings:
    pairs, place = list(table.items()), list(table).index(earlier) + 1
    return dict([*pairs[:place], (column, meaning), *pairs[place:]])


def _reworded(block: Trials) -> Iterator[tuple[str, str]]:
    for column, question in block.follow_ups.items():
        points = ", ".join(f"{number} = {label}" for number, label in enumerate(getattr(question, "labels", ()), 1))
        asks = [f'asks "{question.ask}"' if question.ask else "", points and f"has its own scale: {points}."]
        if any(asks):
            yield column, f" The block {block.block} {' and '.join(filter(None, asks))}"
    if block.parts:
        main = f" In the block {block.block} it is about part {block.main_place + 1}, as are the measures of viewing."
        yield from (("shown", main), ("rt_ms", main), ("status", f"{main} Who left before that part has unfinished."))


def _asked(protocol: FrozenProtocol, block: Trials) -> str:
    """A block's question, with the parameters that the study file gives it."""
    scenes = (shown.scene for shown in protocol.stimuli.values() if shown.deck == block.deck)
    questions = dict.fromkeys(f'"{scene.ask or block.main.ask or block.asking.question(scene)}"' for scene in scenes)
    answers = block.asking.settings()
    return f" The block {block.block} asks {' or '.join(questions)}{f' ({answers})' if answers else ''}."
