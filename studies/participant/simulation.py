"""Simulated participants, who go through the real views. They test a study and are no evidence about people."""

import math
import random
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from django.test import Client

from studies.errors import StudyError
from studies.fieldwork.enrol import pass_path
from studies.fieldwork.forms import forms_at, seed_at, survey_at
from studies.models import Participant, Pool, Stage, Study
from studies.participant.simulated_effect import EffectSizes
from studies.participant.simulated_play import play_out
from studies.protocols.frozen import FrozenProtocol, frozen, levels_of
from studies.protocols.parts import ShownPart, parts_of
from studies.questions import AskedQuestion
from studies.questions.of_trials import TaskQuestion
from studies.studyfile.acting import acting_in_part, acting_levels
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.flow import Trials
from studies.studyfile.parts import TrialPart
from studies.tasks.choosing import OptionTask

# The spread, in logits, of people, of items, and of an item's response to a condition.
PERSON_SD, ITEM_SD, INTERACTION_SD = 0.6, 1.0, 0.5
FOLLOWING, ASKING = 0.6, 0.7  # the chances of taking advice when unsure, and of asking for advice that is covered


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
    sizes = EffectSizes(protocol)
    for number in range(count):
        person = _Person(client, protocol, crowd, Chooser(protocol, acting, crowd, number, sizes))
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
        self,
        protocol: FrozenProtocol,
        acting: dict[tuple[int, Cell], Cell],
        crowd: Crowd,
        number: int,
        sizes: EffectSizes | None = None,
    ) -> None:
        self._protocol, self._acting, self._crowd = protocol, acting, crowd
        self._sizes = sizes or EffectSizes(protocol)
        self._chosen: dict[object, tuple[bool, Any]] = {}
        self._seed = f"{crowd.seed}:{number}"
        self.rng = random.Random(self._seed)
        self.ability = self.rng.gauss(0, PERSON_SD)

    def choose(self, trials: Trials, stage: Stage, part: TrialPart | None = None) -> tuple[bool, Any]:
        """Whether they know the answer, and their choice. Someone who is asked the same again answers as before."""
        task, shown, study = trials.asking, self._protocol.stimuli[stage.stimulus_id or 0], self._protocol.study
        levels, item = self._acting[stage.entry, levels_of(stage.condition)], f"{self._crowd.seed}:{shown.item}"
        levels = (part and acting_in_part(study, trials, part, levels_of(stage.condition))) or levels
        asked = shown.deck, shown.item, shown.variant, levels, stage.flipped, repr(trials.parameters)
        if asked not in self._chosen:
            logit = self.ability + _deviation(item, ITEM_SD)
            logit += _deviation(f"{item}:{cell_name(levels)}", INTERACTION_SD)
            treated = [level for level in levels if level != next(iter(study.factor_of[level].levels))]
            effect = self._crowd.effect * len(treated)
            logit += effect and effect * self._sizes.share(stage)
            knows = self.rng.random() < 1 / (1 + math.exp(0.5 - logit))
            choice = task.simulate(shown.scene, stage.flipped, knows, self.rng) if task.chooses else None
            self._chosen[asked] = knows, choice
        return self._chosen[asked]

    def advised(self, trials: Trials, stage: Stage, part: ShownPart) -> tuple[bool, Any]:
        """As `choose`, in a block with advice. Before it, nobody has been treated. Whoever has seen it and does not
        know the answer often takes it, and an effect lets more of them tell good advice from bad."""
        task, scene, rng = trials.asking, part.shown.scene, random.Random(f"{self._seed}:{stage.position}")
        alone = self.ability + _deviation(f"{self._crowd.seed}:{part.shown.item}", ITEM_SD)
        knew = rng.random() < 1 / (1 + math.exp(0.5 - alone))
        own = task.simulate(scene, stage.flipped, knew, rng)
        if not part.advice or not self.opens(stage, part) or not isinstance(task, OptionTask):
            return knew, own
        knows, choice = self.choose(trials, stage, part.keys)
        if not knows and rng.random() < FOLLOWING:
            return False, [option.value for option in task.choices(scene, stage.flipped)].index(part.advice)
        return (True, choice) if knows else (knew, own)

    def opens(self, stage: Stage, part: ShownPart) -> bool:
        """Whether they come to see what the part has to offer."""
        return not part.advice_asked or random.Random(f"{self._seed}:{stage.position}:ask").random() < ASKING


class _Person:
    def __init__(self, client: Client, protocol: FrozenProtocol, crowd: Crowd, chooser: Chooser) -> None:
        self._client, self._protocol, self._crowd = client, protocol, crowd
        self._chooser, self._rng = chooser, chooser.rng

    def take_part(self, link: str) -> bool:
        self._client.get(link, secure=True)
        form = {"visitor": secrets.token_hex(16), "protocol": self._protocol.hash}
        base = self._base = self._post(link.replace("?", "start?"), form)["url"]
        stages = list(Participant.objects.get(token=base.split("/")[-2]).stages.order_by("position"))
        leaves_at = self._rng.randrange(len(stages) or 1) if self._rng.random() < self._crowd.dropout else None
        now = self._post(base + "resume", {})["stage"]
        while now["kind"] != "end":
            if leaves_at is not None and now["position"] >= leaves_at:
                return False
            answer = self._answer(stages[now["position"]], now["attempt"])
            answer |= {"position": now["position"], "attempt": now["attempt"]}
            now = self._post(base + "answer", answer, content_type="application/json")["stage"]
        return now["position"] == len(stages)

    def _post(self, path: str, data: dict[str, Any], **options: Any) -> dict[str, Any]:
        response = self._client.post(path, data, secure=True, **options)
        if response.status_code != 200:
            raise StudyError(f"the site refused a simulated participant: {response.content.decode()[:200]}")
        return response.json()

    def _answer(self, stage: Stage, attempt: int) -> dict[str, Any]:
        if parts := parts_of(self._protocol, stage.entry, stage.stimulus_id, stage.condition):
            return self._part(parts[attempt], stage)
        return {"fields": self._fields(survey_at(self._protocol, stage), None)}

    def _fields(self, questions: Sequence[AskedQuestion], knows: bool | None) -> dict[str, list[str]]:
        each = (asked.question.simulate(asked, self._rng, knows) for asked in questions)
        return {name: texts for fields in each for name, texts in fields.items()}

    def _part(self, part: ShownPart, stage: Stage) -> dict[str, Any]:
        """Uses every panel. The server keeps of each only the measures that it has."""
        rng, chooser, trials = self._rng, self._chooser, part.trials
        advised = trials.advised_in_parts
        knows, choice = chooser.advised(trials, stage, part) if advised else chooser.choose(trials, stage, part.keys)
        if part.keys.task:
            play_out(partial(self._post, self._base + "play", content_type="application/json"), stage, knows, rng)
        form = forms_at(self._protocol, stage, seed_at(self._protocol, stage.participant, stage))[part.place]
        fields = self._fields([*form.written, *form.follow_ups], knows)
        if form.task and isinstance(task := form.task.question, TaskQuestion):
            fields |= task.fields(form.task, choice)
        plays = int(part.content.seconds > 0 and not part.rests)
        use = {"plays": plays, "watched": 1, "slider_moves": 1, "visible_ms": round(1000 * part.content.seconds) + 2000}
        report = {"position": stage.position, "attempt": part.place, "page": f"{part.place:x}", "serial": 1}
        view = rng.randrange(1, len(part.views)) if part.views[1:] and chooser.opens(stage, part) else 0
        if view:
            request = report | {"page": f"{part.place:x}0", "clock_ms": 1000, "view": view}
            self._post(self._base + "request", request, content_type="application/json")
        uses = [use if its in (0, view) else {} for its, _, _ in part.panels(stage.flipped)]
        return {
            "fields": fields,
            "rt_ms": min(
                rng.lognormvariate(7.4 - self._chooser.ability / 4, 0.4), 1000 * (part.keys.time_limit or math.inf)
            ),
            "viewing": {"watched": 1} if part.content.seconds else {},
            "report": report | {"played": plays, "panels": uses},
        }
