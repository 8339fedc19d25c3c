"""Deleting an agent that was added to the site."""

from django.conf import settings
from django.contrib.auth.models import User

from agents import catalog
from studies.errors import StudyError
from studies.models import Event, Study
from studies.protocols.history import audit
from studies.services import members, publish
from studies.services.uploads import ADDED


def may_delete(user: User, card: catalog.Card) -> bool:
    """Administrators may, and whoever uploaded it."""
    added = Event.objects.filter(study=None, text=ADDED.format(card.name)).order_by("pk")
    return not card.bundled and (user.is_superuser or added.values_list("actor", flat=True).last() == user.username)


def delete(user: User, name: str) -> str:
    """A closed study keeps its own copy of the weights."""
    card = catalog.find(name, settings.AGENTS_FOLDER)
    if not (card.path and may_delete(user, card)):
        raise StudyError(
            f"{card.name} is bundled" if card.bundled else "only its uploader or an administrator can do that"
        )
    if using := [study for study in Study.objects.exclude(state=Study.State.CLOSED) if _uses(study, card)]:
        names = [study.slug if members.role_of(user, study) else "someone else's study" for study in using]
        raise StudyError(
            f"the agent {card.name} plays in {', '.join(dict.fromkeys(names))}, so it cannot be deleted yet"
        )
    card.path.unlink(missing_ok=True)
    audit.record(user.username, done := f"Deleted the agent {card.name}.")
    return done


def _uses(study: Study, card: catalog.Card) -> bool:
    cards = (
        one for protocol in (study.protocol, publish.candidate(study)) if protocol for one in protocol.agents.values()
    )
    return any((one["name"], one["fingerprint"]) == (card.name, card.fingerprint) for one in cards)
