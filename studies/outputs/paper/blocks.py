"""What happened on the trials of a block, in the past tense."""

from collections.abc import Iterable, Iterator, Sequence

from analysis.data.description import named
from analysis.phrases import counted, listed, percent
from studies.outputs.paper import advising, playing, scores
from studies.protocols.frozen import FrozenProtocol, Shown, levels_of
from studies.questions.picking import Listed
from studies.studyfile import StudyFile
from studies.studyfile.flow import Trials
from studies.studyfile.forms import written_questions
from studies.studyfile.parts import CLIP, TrialPart
from studies.tasks import Scene

MOST_QUOTED = 6  # questions of a trial
# What is said where a block lacks something that a block like it has.
LACKING = {
    "condition": "Each person saw the items under their own condition.",
    "advice": "There was no advice.",
    "requests": "Nothing had to be asked for.",
    "keys": "Every item had a right answer.",
    "chance": "There was no set level of chance.",
    "questions": "No further question was asked.",
    "confidence": "Confidence was not asked for.",
    "reason": "No reason was asked for.",
    "player": "No clip was played.",
    "shuffled": "The options were not shuffled.",
    "time": "There was no time limit.",
}


def aspects(protocol: FrozenProtocol, trials: Trials) -> dict[str, str]:
    """Sentences by what they are about, so that two blocks can be compared. The first is the task's."""
    shown = [one for one in protocol.stimuli.values() if one.deck == trials.deck and not one.view]
    scenes = [one.scene for one in shown]
    cells = {protocol.study.shown(trials, cell) for cell in protocol.study.cells()}
    lengths = [one.content.seconds for one in shown if levels_of(one.condition) in cells]
    main, moving = trials.main, any(lengths)
    found: dict[str, Iterable[str]] = {
        "task": [*_task(trials, scenes), *_parts(protocol.study, trials, moving)],
        "condition": _condition(trials),
        "advice": [*advising.advice(protocol.study, trials), *playing.game_sentences(protocol, trials)],
        "requests": advising.requests(protocol.study, trials),
        "keys": _keys(trials, list({one.position: one.scene for one in shown}.values())),
        "chance": _chance(trials, scenes),
        "questions": _questions(protocol.study, trials),
        "confidence": [f"They rated {_confidence(main)}."] if main.confidence else (),
        "reason": ["They were asked for a reason in free text."] * bool(main.reason),
        "player": _player(trials, main, always=all(lengths)) if moving else (),
        "shuffled": _shuffled(trials, scenes),
        "time": [_time(main, moving)] if main.time_limit else (),
        "feedback": [_feedback(protocol, trials, shown)],
    }
    if trials.parts:  # of which `_parts` has said these
        found |= dict.fromkeys(("condition", "confidence", "reason", "player", "time"), ())
    return {name: " ".join(sentences) for name, sentences in found.items()}


def comparable(block: dict[str, str], model: dict[str, str]) -> bool:
    """Other questions in the place of the model's would read as further ones."""
    return block["task"] == model["task"] and model["questions"] in ("", block["questions"] or model["questions"])


def differences(block: dict[str, str], model: dict[str, str]) -> list[str]:
    return [words or LACKING[name] for name, words in block.items() if words != model[name]]


def _task(trials: Trials, scenes: Sequence[Scene]) -> Iterator[str]:
    """A task's `activity` fits only its own question."""
    task = trials.asking
    asks = [
        ask for ask in dict.fromkeys(scene.ask or trials.main.ask or task.question(scene) for scene in scenes) if ask
    ]
    options = {tuple(task.option_labels(scene)) for scene in scenes}
    own = task.chooses and any((scene.ask or trials.main.ask) not in (None, task.question(scene)) for scene in scenes)
    if not own:
        heading = f", under the heading “{asks[0].removesuffix('.')}”" if len(asks) == 1 and not task.chooses else ""
        yield f"Participants {task.activity}{heading}."
    if asks and task.chooses:
        if len(options) > 1:
            offered = ", with options that differed by item."
        elif labels := options.pop():
            offered = f", with the options {listed(f'“{one}”' for one in labels)}."
        else:
            offered = "." * (asks[0][-1] not in ".?!")
        which = f"one of {len(asks)} questions, such as " * (len(asks) > 1)
        yield f"{'Participants' if own else 'They'} were asked {which}“{asks[0]}”{offered}"
    if task.flips:
        yield "The two agents were shown side by side, with sides counterbalanced."


def _parts(study: StudyFile, trials: Trials, moving: bool) -> Iterator[str]:
    if not trials.parts:
        return
    parts = trials.all_parts[: len(trials.parts) + trials.reveal]
    yield f"Each trial had {counted(len(parts), 'part')}, and the answers to one were locked before the next was shown."
    for number, (before, part) in enumerate(zip((None, *parts), parts, strict=False), 1):
        again = before is not None and part.view == before.view
        panels = (
            listed("the clip" if one.casefold() == CLIP else f"the panel “{one}”" for one in part.panels)
            if part.panels
            else "the item"
        )
        shows = (
            "what happened after the decision, without any explanation" if part.sequel else f"{panels} {_under(part)}"
        )
        asks = ["the task's question"] * part.task + [scores.asked(study, question) for question in part.questions]
        asks += [f"for {_confidence(part)}"] if part.confidence else []
        asks += ["for a reason in free text"] * bool(part.reason)
        asking = f", and asked {listed(asks)}" if asks else ""
        yield f"Part {number} {'showed the same, at its end' if again else f'showed {shows}'}{asking}."
        if moving and part.asks and not again and part.shows(""):
            yield from _player(trials, part, always=False)
        if part.time_limit:
            yield _time(part, moving and not again and part.shows(""))


def _under(part: TrialPart) -> str:
    if not part.condition:
        return "under the person's own condition"
    return f"under {named('+'.join(map(str.strip, part.condition.split('+'))))} whatever a person's own level was"


def _confidence(part: TrialPart) -> str:
    return f"their confidence on {part.follow_ups['confidence'].bounds[1]} points"


def _time(part: TrialPart, moving: bool) -> str:
    return (
        f"They had {part.time_limit:g} s to answer{' from the end of the clip' * (moving and part.player != 'free')}."
    )


def _condition(trials: Trials) -> Iterator[str]:
    if trials.condition:
        again = ", and after each answer again under the person's own condition" * trials.reveal
        yield f"The items were shown {_under(trials.main)}{again}."


def _keys(trials: Trials, scenes: Sequence[Scene]) -> Iterator[str]:
    keyed = sum(trials.asking.key(scene) is not None for scene in scenes)
    if keyed < len(scenes) and "correct" in trials.asking.columns:
        yield f"Of the {counted(len(scenes), 'item')}, {keyed or 'none'} had a right answer."


def _chance(trials: Trials, scenes: Sequence[Scene]) -> Iterator[str]:
    chances = {trials.asking.chance(scene) for scene in scenes if trials.asking.key(scene) is not None}
    if chances and None not in chances:
        low, high = (percent(end(filter(None, chances), default=0)) for end in (min, max))
        yield f"Chance was {low if low == high else f'{low} to {high}, by item'}."


def _questions(study: StudyFile, trials: Trials) -> Iterator[str]:
    if trials.questions and not trials.parts:
        quoted = [scores.asked(study, question) for question in trials.questions[:MOST_QUOTED]]
        rest = len(trials.questions) - MOST_QUOTED
        quoted += [counted(rest, "further question")] * (rest > 0)
        yield f"Each trial {'also ' * trials.asking.chooses}asked {listed(quoted)}."
    for question in trials.all_questions:
        yield from scores.question_scores(question, trial=True)


def _player(trials: Trials, part: TrialPart, *, always: bool) -> Iterator[str]:
    if trials.asking.live and part.task:
        yield "A clip played once, to its end, and a press was timed by the frame on screen."
    elif part.player == "free":
        yield "They could pause and scrub the clips, and answer at any time."
    else:
        times = {None: "could be replayed freely", 0: "could not be replayed", 1: "could be replayed once"}
        again = times.get(part.replays, f"could be replayed {part.replays} times")
        subject = "A clip" if always else "Where there was a clip, it"
        yield f"{subject} played to its end before they could answer, and {again}."


def _shuffled(trials: Trials, scenes: Sequence[Scene]) -> Iterator[str]:
    """Scales and sides keep their order."""
    of_task = any(trials.asking.shufflable(scene, False) for scene in scenes)
    if trials.shuffle_options and (of_task or any(isinstance(question, Listed) for question in trials.all_questions)):
        whose = "The further questions' options" if trials.asking.chooses and not of_task else "The options"
        yield f"{whose} were shuffled for each person and trial."


def _feedback(protocol: FrozenProtocol, trials: Trials, shown: Sequence[Shown]) -> str:
    def told(one: Shown) -> bool:
        questions = written_questions(protocol.study, trials, levels_of(one.condition), one.item, one.scene)
        marked = any(asked.answer is not None or asked.points is not None for asked in questions)
        return marked or bool(trials.asking.feedback(one.scene, False, {}))

    places = [place for place, part in enumerate(trials.all_parts) if part.feedback]
    if not places or not any(found := list(map(told, shown))):
        return "There was no feedback."
    sequel = trials.all_parts[places[-1]].sequel and all(map(protocol.sequel, shown))
    if not trials.parts:
        keyed = " that had a key" * (not all(found))
        return f"Feedback followed each answer{keyed}{', while the clip played on' * sequel}."
    added = f"after the last part{', while the clip played on' * sequel}"
    when = (f"in part {place + 1}" if place < len(trials.parts) + trials.reveal else added for place in places)
    return f"Feedback on the trial's earlier answers that had a key came {listed(when)}."
