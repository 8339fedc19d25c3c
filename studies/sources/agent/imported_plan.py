"""The jobs of an imported condition: hand out each moment, and read the results that were frozen with the protocol."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import PurePosixPath
from typing import Any

from agents.selection import Moment
from saliency.explanation import Explanation
from saliency.methods.imported import HEAT, SUFFIXES, subfolder
from studies.errors import StudyError
from studies.jobs.payloads import FrozenAgent
from studies.jobs.queue import digest
from studies.jobs.rendering.work import FilesAwaited, Work, each, remembered
from studies.protocols.content import Remarks
from studies.sources.agent.payloads import CutMoment, ImportedScores, MomentFile
from studies.studyfile import Bundle
from studies.studyfile.imported import HOW_TO_GET_MOMENTS

HASH_DIGITS = 12
MOST_NAMED = 50  # in a message


@dataclass(frozen=True)
class NamedMoment:
    stem: str
    clips: str
    agent: str
    moment: Moment = field(compare=False)

    @classmethod
    def of(cls, bundle: Bundle, clips: str, agent: str, moment: Moment) -> "NamedMoment":
        """The stem has no item's number, which may change when another clip is rejected."""
        first = bundle.study.clips[clips].first_name(clips)
        return cls(f"{first}-{bundle.cards[agent].name}-{moment.key[:HASH_DIGITS]}", clips, agent, moment)


Uses = list[tuple[NamedMoment, Explanation]]


@dataclass(frozen=True)
class Gaps:
    missing: list[str]  # a name has no suffix where any would do
    stems: list[str]  # of the missing
    stale: list[str]  # files for none of the study's moments

    @property
    def about_stale(self) -> str:
        return (
            f"these files are stale, and not used, since they are for none of the study's moments: {_some(self.stale)}"
        )

    @property
    def about_missing(self) -> str:
        lines = [f"these imported results are missing: {_some(self.missing)}."]
        lines += [f"T{self.about_stale[1:]}."] if self.stale else []
        lines.append(f"{HOW_TO_GET_MOMENTS}. Each needs a file of its name, ending in one of {', '.join(SUFFIXES)}.")
        return "\n".join(lines)


class ImportedFiles:
    """Which of a study's files answer which moment."""

    def __init__(self, uses: Uses, names: Iterable[str]) -> None:
        self._stems = {named.stem for named, _ in uses}
        self.wanted: dict[str, dict[NamedMoment, None]] = defaultdict(dict)  # by folder, in order
        for named, explanation in uses:
            if explanation.from_files:
                self.wanted[folder_of(explanation)][named] = None
        self._found: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
        for name in sorted(names):
            path = PurePosixPath(name)
            if str(path.parent) in self.wanted and path.suffix.lower() in SUFFIXES:
                self._found[str(path.parent), path.stem][path.suffix.lower()] = name

    def of(self, folder: str, named: NamedMoment) -> dict[str, str]:
        """By suffix."""
        return self._found.get((folder, named.stem), {})

    def gaps(self) -> Gaps:
        """The clips of a set all have the same kinds of result. Otherwise a lost file would go unnoticed."""
        missing = {}
        for folder, moments in self.wanted.items():
            kinds: defaultdict[str, set[str]] = defaultdict(set)
            for named in moments:
                kinds[named.clips] |= self.of(folder, named).keys()
            for named in moments:
                for suffix in sorted((kinds[named.clips] or {""}) - self.of(folder, named).keys()):
                    missing[f"{folder}/{named.stem}{suffix}"] = named.stem
        stale = [name for (_, stem), its in self._found.items() if stem not in self._stems for name in its.values()]
        return Gaps(list(missing), list(dict.fromkeys(missing.values())), stale)


class ImportPlan:
    def __init__(self, bundle: Bundle, work: Work) -> None:
        self._bundle, self._work = bundle, work
        self._files = ImportedFiles([], [])
        self._uploads: dict[str, str] = {}
        self.scores = remembered(self._scores)

    def moment_files(self, uses: Uses) -> dict[str, str]:
        """The stored file of each moment, by its stem."""
        moments = {named.stem: named for named, _ in uses}
        made = each(self._work.result_of, (MomentFile(**self._cut(one), stem=stem) for stem, one in moments.items()))
        return {stem: result["files"][0] for stem, result in zip(moments, made, strict=True)}

    def check(self, uses: Uses, uploads: dict[str, str], findings: Remarks) -> None:
        """Comes before `scores`. The moments are written first, so that the console can offer them."""
        self.moment_files(uses)
        self._files, self._uploads = ImportedFiles(uses, uploads), uploads
        if (gaps := self._files.gaps()).missing:
            raise FilesAwaited(gaps.about_missing, asdict(gaps))
        if gaps.stale:
            findings.warnings.append(gaps.about_stale)

    def _scores(self, named: NamedMoment, explanation: Explanation) -> str:
        assert explanation.scoring
        folder, lent = folder_of(explanation), dict[str, Any]()
        files = self._files.of(folder, named)
        if explanation.like:
            if others := [name for suffix, name in files.items() if suffix != HEAT]:
                raise StudyError(f"a sham imitates a map ({HEAT}) alone, and the level that it is like has {others[0]}")
            if explanation.arguments["sham"] == "unrelated":
                lender = self._files.of(folder, self._lender(folder, named))[HEAT]
                lent = {"lent": (lender, self._uploads[lender])}
        results = [(name, self._uploads[name]) for name in files.values()]
        reading = ImportedScores(**self._cut(named), scoring=explanation.scoring, results=results, **lent)
        return str(self._work.result_of(reading)["files"][0])

    def _lender(self, folder: str, named: NamedMoment) -> NamedMoment:
        """Whose map gives a sham its pattern: if it can be, a moment of another game in the same set."""

        def remoteness(other: NamedMoment) -> tuple[bool, bool, bool, str]:
            other_game = other.moment.recording.seed != named.moment.recording.seed
            return other != named, other_game, other.clips == named.clips, digest(named.stem, other.stem)

        return max((one for one in self._files.wanted[folder] if HEAT in self._files.of(folder, one)), key=remoteness)

    def _cut(self, named: NamedMoment) -> dict[str, Any]:
        return {"agent": FrozenAgent.of(self._bundle.cards[named.agent]), "shot": CutMoment.of(named.moment)}


def folder_of(explanation: Explanation) -> str:
    return str(subfolder(str(explanation.arguments["folder"])))


def _some(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
