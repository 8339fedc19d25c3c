from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from agents.files import replacing
from studies.management import base
from studies.management.base import Result, add_json_option


class Command(base.Command):
    help = "Put a study with its agents and stimuli into one archive, or import one"
    uses_database = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        add_json_option(writing := actions.add_parser("export", help="write a published study's pack"))
        writing.add_argument("slug")
        writing.add_argument("--out", type=Path, required=True, metavar="FILE.zip")
        writing.add_argument("--under-review", action="store_true", help="the protocol that was rendered last")
        writing.add_argument(
            "--with-codes", action="store_true", help="keep completion codes and credit links, for a site of your own"
        )
        add_json_option(reading := actions.add_parser("import", help="make a study of a pack, and open it"))
        reading.add_argument("file", type=Path)
        reading.add_argument("--owner", metavar="NAME", help="the account that owns it in the console")
        reading.add_argument("--draft", action="store_true", help="do not open it, but leave it for the console")

    def run(self, **options: Any) -> Result:
        if options["action"] == "import":
            return self._import(options)
        return self._export(options["slug"], options["out"], options["under_review"], options["with_codes"])

    def _export(self, slug: str, out: Path, under_review: bool, with_codes: bool) -> Result:
        from studies.fieldwork.links import find
        from studies.outputs.packs import pack
        from studies.protocols.history.audit import record_command
        from studies.services.publish import candidate
        from studies.services.repair import make_whole

        study = find(slug)
        newest = candidate(study)
        protocol = newest if under_review else study.protocol
        assert newest and protocol
        if protocol != newest:
            self.warn(f"this is the protocol that was launched. --under-review packs the newer {newest.hash[:12]}")
        make_whole(protocol, self.warn)
        with replacing(out) as draft, draft.open("wb") as file:
            packed = pack(protocol, file, with_codes=with_codes)
        record_command(
            f"Wrote the study pack of protocol {protocol.hash[:12]}{', with its codes' * with_codes}.", study
        )
        text = f"Wrote {out} ({out.stat().st_size / 1e6:,.1f} MB). It holds answer keys{' and codes' * with_codes}."
        if packed.hash != protocol.hash:
            text += f"\n{packed.findings.warnings[-1]} For a site of your own, add --with-codes."
        return Result(text, {"slug": study.slug, "protocol": packed.hash, "file": str(out.resolve())})

    def _import(self, options: dict[str, Any]) -> Result:
        from studies.errors import StudyError
        from studies.fieldwork import links
        from studies.outputs.packs import unpack
        from studies.protocols import waves
        from studies.protocols.frozen import frozen
        from studies.protocols.history.audit import COMMAND_LINE
        from studies.services import accounts, publish, uploads

        protocol = unpack(options["file"], accounts.find(options["owner"]) if options["owner"] else None)
        if not options["draft"]:
            try:
                waves.followed_by(frozen(protocol.pk).study)
            except StudyError:  # so that the pack can be imported again, after its earlier wave
                publish.discard(protocol)
                raise
        for warning in protocol.findings["warnings"]:
            self.warn(warning)
        added = uploads.add_agents(protocol, COMMAND_LINE)
        link = None if options["draft"] else links.link(publish.launch(protocol))
        where = f"Participants: {link}" if link else f"Launch it in the console: {accounts.console()}"
        lines = [f"Imported {protocol.study.slug} as protocol {protocol.hash[:12]}.", *map(uploads.ADDED.format, added)]
        result = {"slug": protocol.study.slug, "protocol": protocol.hash, "link": link, "added_agents": added}
        return Result("\n".join([*lines, where]), result)
