"""Takes out of a pack what would let its reader claim credit or pay."""

from dataclasses import replace

from analysis.phrases import listed
from studies.models import Protocol
from studies.outputs.packs.contents import Index
from studies.protocols.frozen import thaw
from studies.recruiters import RECRUITERS
from studies.services.publish import protocol_hash
from studies.studyfile import spelling, yamltext
from studies.studyfile.participants import SECRETS, Participants
from studies.studyfile.rewriting import rewrite


def without_secrets(index: Index, protocol: Protocol) -> Index:
    """The pack of a protocol that never had them, with the hash of that protocol. Its findings say what is missing."""
    bundle = thaw(protocol)
    settings = bundle.study.participants
    if not (removed := [key for key in SECRETS if getattr(settings, key)]):
        return index
    if _needs_secrets(settings):
        removed += ["recruiter", "parameter"]
        instead = "People come by an open link, and get no credit or pay from a recruiter."
    else:
        instead = "The site that runs it makes completion codes of its own."
    data = yamltext.parse(protocol.source).data
    removed = [key for key in removed if key in data["participants"]]
    data["participants"] = {key: value for key, value in data["participants"].items() if key not in removed}
    source = rewrite(protocol.source, data)
    if any(secret and secret in source for secret in _values(settings)):  # A comment may repeat one.
        source = "\n".join(spelling.block(data)) + "\n"
    note = f"This is protocol {protocol.hash[:12]} without its {listed(f'`{key}`' for key in removed)}. {instead}"
    findings = index.findings.model_copy(update={"warnings": [*index.findings.warnings, note]})
    digest = protocol_hash(replace(bundle, source=source), index.uploads, index.rejected)
    return index.model_copy(update={"source": source, "hash": digest, "findings": findings})


def _needs_secrets(settings: Participants) -> bool:
    bare = Participants.model_construct(**{key: value for key, value in settings if key not in SECRETS})
    return settings.recruiter in RECRUITERS and bool(RECRUITERS[settings.recruiter].problems(bare))


def _values(settings: Participants) -> list[str | None]:
    return [settings.credit_url, *settings.codes.values(), *settings.exits.values()]
