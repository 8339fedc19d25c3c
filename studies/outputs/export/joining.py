"""Joins a later wave's export to that of the wave before it, which lies inside it."""

from collections import Counter
from dataclasses import dataclass, field
from statistics import median

from django.db.models import F

from analysis.data.manifest import Manifest
from analysis.data.waves import EarlierWave, Returns
from analysis.design import Design
from studies.models import Pool, Study
from studies.outputs.export import past
from studies.outputs.export.codebook import Codebook
from studies.outputs.export.rows import Row
from studies.protocols import waves
from studies.studyfile import StudyFile
from studies.studyfile.conditions import cell_name

HOURS = "hours_since"
SHARED = ("participant", "simulated")  # these are the same in every wave


def joined_name(column: str, slug: str) -> str:
    """No name of a researcher's holds an @. A column that has one comes from a wave before that."""
    return column if "@" in column else f"{column}@{slug}"


@dataclass(frozen=True)
class Join:
    study: Study
    followed: Study
    pool: Pool
    hours: dict[str, float]  # between the two visits, by the pseudonym of each who came back
    rows: dict[str, Row] = field(default_factory=dict)  # theirs in the earlier participant table

    @classmethod
    def of(cls, study: Study, pool: Pool) -> "Join | None":
        """None also where a pilot or a rehearsal has nobody from an earlier wave."""
        if study.follows is None:
            return None
        back = study.participants.filter(pool=pool).exclude(earlier=None)
        gaps = back.annotate(gap=F("started_at") - F("earlier__finished_at")).values_list("pseudonym", "gap")
        hours = {pseudonym: round(gap.total_seconds() / 3600, 1) for pseudonym, gap in gaps}
        return cls(study, study.follows, pool, hours) if hours or pool == Pool.REAL else None

    @property
    def folder(self) -> str:
        return f"earlier/{self.followed.slug}"

    def remember(self, earlier: Row) -> None:
        if (pseudonym := earlier["participant"]) in self.hours:
            cells = {HOURS: self.hours[pseudonym]} | earlier
            self.rows[pseudonym] = {self._name(column): cell for column, cell in cells.items() if column not in SHARED}

    def codebook(self, own: Codebook, earlier: Codebook) -> Codebook:
        slug, theirs = self.followed.slug, earlier.tables["participants"]
        meanings = {self._name(HOURS): f"Hours from finishing {slug} to starting the wave after it."}
        for column, meaning in theirs.items():
            if column not in SHARED:
                meanings[self._name(column)] = meaning if "@" in column else f"In {slug}: {meaning}"
        answers = {self._name(column): kind for column, kind in earlier.answers.items() if column in theirs}
        return Codebook(own.tables | {"participants": own.tables["participants"] | meanings}, own.answers | answers)

    def design(self, own: Design, earlier: Design) -> Design:
        """With the earlier answers, which `analyze` can then compare or adjust for."""
        measures = map(self._name, dict.fromkeys([HOURS, *earlier.measures]))
        choices = map(self._name, earlier.choices)
        return own.model_copy(update={"measures": (*own.measures, *measures), "choices": (*own.choices, *choices)})

    def summary(self, file: StudyFile, earlier: Manifest) -> EarlierWave:
        """Who came back, by their condition in the earlier wave."""
        before = Counter(past.finishers(self.followed, self.pool).values_list("condition", flat=True))
        back, finished = (
            Counter(people.exclude(earlier=None).values_list("earlier__condition", flat=True))
            for people in (self.study.participants.filter(pool=self.pool), past.finishers(self.study, self.pool))
        )
        planned = map(cell_name, past.in_force(self.followed, self.pool).study.cells("between"))
        returns = [
            Returns(condition=name, finished_earlier=before[name], came_back=back[name], finished=finished[name])
            for name in dict.fromkeys([*planned, *sorted(before)])
        ]
        hours = sorted(self.hours.values())
        return EarlierWave(
            slug=earlier.slug,
            folder=self.folder,
            kept=tuple(factor.name for factor in waves.kept_factors(file, self.followed)),
            returns=tuple(returns),
            hours=(hours[0], median(hours), hours[-1]) if hours else None,
        )

    def _name(self, column: str) -> str:
        return joined_name(column, self.followed.slug)
