"""What a public export says of itself, and what it tells the researcher."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from analysis.phrases import listed
from studies.outputs.public.kinds import Kind

WHOSE = {
    "simulated": "The participants are SIMULATED, and are no evidence about people.\n\n",
    "pilot": "These are a pilot's data.\n\n",
}


@dataclass
class Notes:
    """Of one wave."""

    slug: str
    pool: str
    removed: dict[str, Kind] = field(default_factory=dict)  # by column
    coarser: dict[str, str] = field(default_factory=dict)  # how, by column
    background: dict[str, Kind] = field(default_factory=dict)  # the columns that say something about the person
    differences: list[str] = field(default_factory=list)  # of the planned tests
    doubt: str = ""  # why they differ, or could not be checked
    earlier: "Notes | None" = None

    @property
    def waves(self) -> list["Notes"]:
        return [self, *(self.earlier.waves if self.earlier else ())]

    @property
    def changes(self) -> Iterator[str]:
        yield "Each person has a new pseudonym, and the rows are in its order. No list leads back to the old ones."
        yield "The dates and times of the study's history are removed."
        for kind in dict.fromkeys(self.removed.values()):
            yield f"Removed {listed(name for name, its in self.removed.items() if its == kind)}: {kind.value}."
        for how in dict.fromkeys(self.coarser.values()):
            yield f"Made {listed(name for name, its in self.coarser.items() if its == how)} coarser. {how}"

    @property
    def tests(self) -> str:
        return " ".join([self.doubt, *self.differences]) if self.doubt else "The planned tests give the same results."

    @property
    def readme(self) -> str:
        inner = (
            f"`earlier/{self.earlier.slug}` holds the wave before, under the same pseudonyms.\n\n"
            if self.earlier
            else ""
        )
        return (
            f"# {self.slug}: data for publication\n\n{WHOSE.get(self.pool, '')}"
            "The tables are in `data`, and `codebook.csv` explains their columns. `secondguess analyze FOLDER` runs "
            f"the planned tests on them.\n\n{inner}## What differs from the full data\n\n"
            + "".join(f"- {change}\n" for change in self.changes)
            + f"\n## The planned tests\n\n{self.tests}\n"
        )

    @property
    def lines(self) -> list[str]:
        """What was done, in every wave."""
        said = [(wave, line) for wave in self.waves for line in (*wave.changes, *[wave.tests] * (not wave.doubt))]
        own = {line for wave, line in said if wave is self}
        return [self._of(wave, line) for wave, line in said if wave is self or line not in own]

    @property
    def warnings(self) -> list[str]:
        return [self._of(wave, wave.tests) for wave in self.waves if wave.doubt]

    def _of(self, wave: "Notes", line: str) -> str:
        return line if wave is self else f"({wave.slug}) {line}"
