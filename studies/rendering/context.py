"""What a source's plan is given."""

from dataclasses import dataclass
from typing import Any

from studies.models import Protocol
from studies.protocols.content import Remarks
from studies.rendering.keeping import Kept
from studies.rendering.work import Work
from studies.studyfile import Bundle


@dataclass(frozen=True)
class Rendering:
    bundle: Bundle
    protocol: Protocol
    work: Work
    findings: Remarks
    kept: Kept

    def converted(self, file: str) -> dict[str, Any]:
        """The result of converting one of the study's own files."""
        return self.work.result("convert", upload=self.protocol.uploads[file], name=file)
