"""What a source's plan is given."""

from dataclasses import dataclass
from typing import Any

from studies.errors import StudyError
from studies.jobs.payloads import Conversion
from studies.jobs.rendering.keeping import Kept
from studies.jobs.rendering.work import Work
from studies.models import Protocol
from studies.protocols.content import DraftItem, Remarks
from studies.studyfile import Bundle
from studies.studyfile.flow import Trials


@dataclass(frozen=True)
class Rendering:
    bundle: Bundle
    protocol: Protocol
    work: Work
    findings: Remarks
    kept: Kept

    def converted(self, file: str) -> dict[str, Any]:
        """The result of converting one of the study's own files."""
        return self.work.result_of(Conversion(upload=self.protocol.uploads[file], name=file))

    def refuse_telltale(self, clips: str, share: float, finding: str) -> None:
        """For a blind rule that answers this share of a set whose items we cannot choose anew. It is only a warning for
        practice, for a set that stays as it was published, and within the set's `blind_limit`."""
        study, kept = self.bundle.study, self.kept
        published = kept.then and clips in kept.was and kept.then.choice(kept.was[clips]) == kept.now.choice(clips)
        counts = any(block.clips == clips and not block.practice for block in study.blocks)
        if counts and not published and share > getattr(study.clips[clips], "blind_limit", 1):
            raise StudyError(f"{finding}. If people may go by that, give the set `blind_limit: 1`")
        self.findings.warnings.append(finding)

    def drafts(self, trials: Trials) -> list[DraftItem]:
        """A block's items without their stimuli, for a source whose items are the same under every condition."""
        clips, deck = self.bundle.study.clips[trials.clips], self.bundle.deck(trials)
        named = zip(clips.item_names(deck, self.bundle.condition(trials, ())), clips.scenes(deck), strict=True)
        return [DraftItem(trials.deck, position, name, scene) for position, (name, scene) in enumerate(named)]
