"""How much of a simulated effect acts on a trial, so that a plan's curve and moderator have something to find."""

from studies.models import Response, Stage
from studies.protocols.frozen import FrozenProtocol, levels_of
from studies.questions.picking import Choice
from studies.studyfile.question_columns import column_suffix


class EffectSizes:
    """One for each crowd."""

    def __init__(self, protocol: FrozenProtocol) -> None:
        self._study, self._answers, self._shares = protocol.study, list[float](), dict[int, float]()

    def share(self, stage: Stage) -> float:
        """The effect grows over a curve's rounds, and is whole in the last."""
        plan, trials = self._study.analysis, self._study.entries[stage.entry].step.trials
        grown = (plan.curve.index(trials.block) + 1) / len(plan.curve) if trials and trials.block in plan.curve else 1
        return grown * self._moderated(stage) if plan.moderator else grown

    def _moderated(self, stage: Stage) -> float:
        """From none to twice the effect, by the rank of the person's answer among the crowd's so far."""
        if (person := stage.participant_id) not in self._shares:
            if (answer := self._answer(person)) is None:
                return 1
            self._answers.append(answer)
            below = sum((other < answer) + (other == answer) / 2 for other in self._answers)
            self._shares[person] = 2 * below / len(self._answers)
        return self._shares[person]

    def _answer(self, person: int) -> float | None:
        """A number, or an option's place."""
        study, responses = self._study, Response.objects.filter(stage__participant=person, stage__stimulus=None)
        for index, condition, data in responses.values_list("stage__entry", "stage__condition", "data"):
            entry = study.entries[index]
            suffix = column_suffix(study, entry, levels_of(condition))
            for name, value in data.items():
                if name + suffix == study.analysis.moderator and value is not None:
                    asked = (one for _, one in entry.step.placed_questions if isinstance(one, Choice))
                    options = [option for one in asked if one.name == name for option in one.options]
                    return options.index(value) if value in options else float(value)
        return None
