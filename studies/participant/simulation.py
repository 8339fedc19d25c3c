"""Simulated participants, who go through the real views. They test a study and are no evidence about people."""

import math
import random
import secrets
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.test import Client

from studies.errors import StudyError
from studies.fieldwork.enrol import pass_path
from studies.fieldwork.forms import survey_at, trial_at
from studies.models import Participant, Pool, Stage, Study
from studies.participant.simulated_answers import TEXT, fill_in
from studies.protocols.content import Content
from studies.protocols.frozen import FrozenProtocol, frozen, levels_of
from studies.studyfile.acting import acting_levels
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.flow import Confidence, Trials

# The spread, in logits, of people, of items, and of an item's response to a condition.
PERSON_SD, ITEM_SD, INTERACTION_SD = 0.6, 1.0, 0.5


@dataclass(frozen=True)
class Crowd:
    seed: int = 0
    effect: float = 0  # logits added to the chance of knowing an answer, by each acting level but a factor's first
    dropout: float = 0  # the share who leave part-way


def simulate(study: Study, count: int, crowd: Crowd, progress: Callable[[int, int], None] | None = None) -> int:
    """Returns how many completed."""
    assert study.protocol_id
    protocol = frozen(study.protocol_id)
    protocol.study.require_plugins()
    client, acting, completed = Client(SERVER_NAME="localhost"), acting_levels(protocol.bundle), 0
    for number in range(count):
        person = _Person(client, protocol, crowd, Chooser(protocol, acting, crowd, number))
        completed += person.take_part(pass_path(study, Pool.SIMULATED))
        if progress:
            progress(number + 1, count)
    return completed


@lru_cache(maxsize=4096)
def _deviation(key: str, sd: float) -> float:
    """The same for everyone in a crowd."""
    return random.Random(key).gauss(0, sd)


class Chooser:
    """What one person of a crowd knows and chooses. `acting` is the protocol's `acting_levels`."""

    def __init__(
        self, protocol: FrozenProtocol, acting: dict[tuple[int, Cell], Cell], crowd: Crowd, number: int
    ) -> None:
        self._protocol, self._acting, self._crowd = protocol, acting, crowd
        self._chosen: dict[object, tuple[bool, Any]] = {}
        self.rng = random.Random(f"{crowd.seed}:{number}")
        self.ability = self.rng.gauss(0, PERSON_SD)

    def choose(self, trials: Trials, stage: Stage) -> tuple[bool, Any]:
        """Whether they know the answer, and their choice. Someone who is asked the same again answers as before."""
        task, shown, study = trials.asking, self._protocol.stimuli[stage.stimulus_id or 0], self._protocol.study
        levels, item = self._acting[stage.entry, levels_of(stage.condition)], f"{self._crowd.seed}:{shown.item}"
        asked = shown.deck, shown.item, shown.variant, levels, stage.flipped, repr(trials.parameters)
        if asked not in self._chosen:
            logit = self.ability + _deviation(item, ITEM_SD)
            logit += _deviation(f"{item}:{cell_name(levels)}", INTERACTION_SD)
            treated = [level for level in levels if level != next(iter(study.factor_of[level].levels))]
            knows = self.rng.random() < 1 / (1 + math.exp(0.5 - logit - self._crowd.effect * len(treated)))
            choice = task.simulate(shown.scene, stage.flipped, knows, self.rng) if task.chooses else None
            self._chosen[asked] = knows, choice
        return self._chosen[asked]


class _Person:
    def __init__(self, client: Client, protocol: FrozenProtocol, crowd: Crowd, chooser: Chooser) -> None:
        self._client, self._protocol, self._crowd = client, protocol, crowd
        self._chooser, self._rng = chooser, chooser.rng

    def take_part(self, link: str) -> bool:
        self._client.get(link, secure=True)
        form = {"visitor": secrets.token_hex(16), "protocol": self._protocol.hash}
        base = self._post(link.replace("?", "start?"), form)["url"]
        stages = list(Participant.objects.get(token=base.split("/")[-2]).stages.order_by("position"))
        leaves_at = self._rng.randrange(len(stages) or 1) if self._rng.random() < self._crowd.dropout else None
        now = self._post(base + "resume", {})["stage"]
        while now["kind"] != "end":
            if now["position"] == leaves_at:
                return False
            answer = self._answer(stages[now["position"]]) | {"position": now["position"], "attempt": now["attempt"]}
            reply = self._post(base + "answer", answer, content_type="application/json")
            self._look_again(base, stages[now["position"]])
            now = reply["stage"]
        return now["position"] == len(stages)

    def _post(self, path: str, data: dict[str, Any], **options: Any) -> dict[str, Any]:
        response = self._client.post(path, data, secure=True, **options)
        if response.status_code != 200:
            raise StudyError(f"the site refused a simulated participant: {response.content.decode()[:200]}")
        return response.json()

    def _answer(self, stage: Stage) -> dict[str, Any]:
        step = self._protocol.study.entries[stage.entry].step
        if step.trials:
            return self._trial(step.trials, stage)
        return {"fields": fill_in(survey_at(self._protocol, stage), self._rng)}

    def _look_again(self, base: str, stage: Stage) -> None:
        trials = self._protocol.study.entries[stage.entry].step.trials
        if trials and trials.reveal:
            own = self._protocol.revealed(self._protocol.stimuli[stage.stimulus_id or 0], stage.condition)
            report = self._report(stage, own.content) | {"revealed": True}
            self._post(base + "seen", report, content_type="application/json")

    def _report(self, stage: Stage, content: Content) -> dict[str, Any]:
        """Uses every panel. The server keeps of each only the measures that it has."""
        use = {"plays": 1, "watched": 1, "slider_moves": 1, "visible_ms": round(1000 * content.seconds) + 2000}
        panels = [use for side in content.sides for _ in side.panels]
        return {
            "position": stage.position,
            "page": "0",
            "serial": 1,
            "played": int(content.seconds > 0),
            "panels": panels,
        }

    def _trial(self, trials: Trials, stage: Stage) -> dict[str, Any]:
        shown, rng = self._protocol.stimuli[stage.stimulus_id or 0], self._rng
        knows, choice = self._chooser.choose(trials, stage)
        form, top = trial_at(self._protocol, stage.participant, stage), (trials.sureness or Confidence()).top
        return {
            "choice": form.order.index(choice) if form.order else choice,
            "fields": fill_in(form.questions, rng, knows),
            "confidence": rng.randint(top // 2 + 1, top) if knows else rng.randint(1, top - 1),
            "reason": TEXT,
            "rt_ms": min(
                rng.lognormvariate(7.4 - self._chooser.ability / 4, 0.4), 1000 * (trials.time_limit or math.inf)
            ),
            "viewing": {"watched": 1} if shown.content.seconds else {},
            "report": self._report(stage, shown.content),
        }
