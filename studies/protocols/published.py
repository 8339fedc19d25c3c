"""Which protocol a study has published, and what an amendment takes over from it."""

from dataclasses import replace

from studies.database import ensure_migrated
from studies.models import Protocol, Study
from studies.protocols.frozen import thaw
from studies.studyfile import Bundle, read
from studies.studyfile.defaults import Defaults, defaults_of, inherited


def published(study: Study | None) -> Protocol | None:
    """The one in force or, before the launch, the one that came in a pack."""
    return (study.protocol or study.protocols.filter(from_pack=True).first()) if study else None


def as_published(slug: str) -> Bundle | None:
    """The published study file as it was written, without its stored defaults."""
    ensure_migrated()  # `validate` opens the database only when it gets here
    protocol = published(Study.objects.filter(slug=slug).first())
    return replace(thaw(protocol), study=read(protocol.source, protocol.texts)) if protocol else None


def defaults_for(bundle: Bundle) -> Defaults:
    """Those that a protocol of this bundle is stored with."""
    if bundle.defaults:
        return bundle.defaults
    if (protocol := published(Study.objects.filter(slug=bundle.slug).first())) is None:
        return defaults_of(bundle.study)
    return inherited(bundle.study, read(protocol.source, protocol.texts), thaw(protocol).study)
