"""Keeps rejected moments out of a clip set, and notes which took their places.

A moment's key changes with its length. So a rejection also holds for any clip that shares a step with it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from agents.selection import Moment, MomentSet
from studies.models import Item, Protocol
from studies.protocols.content import Provenance, Remarks, Replaced


@dataclass(frozen=True)
class Rejections:
    reasons: dict[str, dict[str, str]] = field(default_factory=dict)  # by clip set and the moment's key
    study: int | None = None  # whose protocols tell where those moments lie

    @classmethod
    def of(cls, protocol: Protocol) -> "Rejections":
        return cls(protocol.rejected, protocol.study_id)

    @cached_property
    def places(self) -> dict[str, Replaced]:
        """By key. One that came in a pack is known from the pack's findings alone."""
        keys = {key for some in self.reasons.values() for key in some}
        found: dict[str, Replaced] = {}
        for protocol in Protocol.objects.filter(study=self.study).only("agents", "findings") if keys else ():
            noted = (pair for some in replaced(protocol).values() for pair in some.items())
            found |= {key: Replaced(**one) for key, one in noted if one.get("was")}
            for recipe in Item.objects.filter(protocol=protocol).values_list("recipe", flat=True):
                for span in Provenance.model_validate(recipe).spans:
                    if span.key in keys:
                        fingerprint = span.recording or protocol.agents.get(span.agent, {}).get("fingerprint", "")
                        found[span.key] = Replaced(was=span, fingerprint=fingerprint)
        return found

    def without(
        self, clips: str, choose: Callable[[list[str]], list[MomentSet]], findings: Remarks, *, named: bool = False
    ) -> list[MomentSet]:
        """`choose` gets the keys to leave out. Moments that the study file has `named` are taken at its word."""
        barred: set[str] = set()
        sets, places = choose([]), {}
        while hits := [hit for hit in self._hits(clips, sets, named) if hit[1].key not in barred]:
            for place, moment, key in hits:
                barred.add(moment.key)
                places[key] = place
            sets = choose(sorted(barred))
        for key, place in places.items():
            was = self.places.get(key, Replaced())
            noted = was.model_copy(update={"by": _moments(sets)[place].key})
            findings.replaced.setdefault(clips, {})[key] = noted.model_dump(mode="json")
        return sets

    def _hits(self, clips: str, sets: list[MomentSet], named: bool) -> Iterator[tuple[int, Moment, str]]:
        for key in self.reasons.get(clips, ()):
            for place, moment in enumerate(_moments(sets)):
                if moment.key == key or (not named and _overlaps(moment, self.places.get(key))):
                    yield place, moment, key


def replaced(protocol: Protocol) -> dict[str, dict[str, dict[str, Any]]]:
    """The rejections that changed a ready protocol's clips, by clip set and key."""
    return dict(protocol.findings.get("replaced", {}))


def _moments(sets: list[MomentSet]) -> list[Moment]:
    return [one for some in sets for moment in some.moments for one in (moment, moment.foil) if one]


def _overlaps(moment: Moment, place: Replaced | None) -> bool:
    if not (place and (was := place.was) and moment.recording.agent == place.fingerprint):
        return False
    same_game = bool(was.recording) or moment.recording.seed == was.seed
    return same_game and moment.start < was.stop and was.start < moment.stop
