"""How large a study is, and how long it takes, before anything is rendered."""

from dataclasses import dataclass

from studies.protocols.design import schedule
from studies.studyfile import Bundle
from studies.studyfile.conditions import cell_name
from studies.studyfile.duration import step_seconds
from studies.studyfile.longest_way import longest_way


@dataclass(frozen=True)
class Summary:
    conditions: list[str]
    participants: int
    per_group: int  # people in each between-participants cell
    trials: int  # for one person
    stimuli: int
    frames: int  # of agent clips, to be drawn
    moments: int  # of agent clips, to be chosen
    minutes: float  # an estimate, for one person


def summarise(bundle: Bundle) -> Summary:
    study = bundle.study
    decks = {trials.deck: trials for trials in study.blocks}
    sizes = {deck: len(bundle.scenes(trials)) for deck, trials in decks.items()}
    stages = schedule(study, {deck: [""] * size for deck, size in sizes.items()}, 0, strata=bundle.all_strata)
    steps = [study.entries[stage.entry].step for stage in stages]
    stimuli = {deck: sum(map(len, bundle.variants(trials).values())) for deck, trials in decks.items()}
    seconds = longest_way(study, ((step, step_seconds(bundle, step)) for step in steps))
    return Summary(
        conditions=[cell_name(cell) for cell in study.cells()],
        participants=study.participants.count,
        per_group=study.participants.count // len(study.cells("between")),
        trials=round(longest_way(study, ((step, step.trials is not None) for step in steps))),
        stimuli=sum(stimuli.values()),
        frames=round(sum(study.clips[decks[deck].clips].effort().frames * count for deck, count in stimuli.items())),
        moments=sum(study.clips[name].effort().moments for name in {trials.clips for trials in study.blocks}),
        minutes=study.participants.minutes or round(1 + seconds / 60, 1),
    )
