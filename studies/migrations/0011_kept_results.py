"""A published protocol gets all that it takes to serve, amend, export and pack it without its release's code. One that
was never published loses its clips, which came from a search with wrong keys."""

from typing import Any

from django.db import migrations

from studies.storage.upgrades import protocols as upgrade

NO_RENDERING = ("mend", "agent", "unpack", "power", "report", "try", "forecast")
OUTDATED = "Secondguess has been updated since these clips were rendered, and they were never published. Render again"


def keep_results(apps: Any, editor: Any) -> None:
    Job, Protocol = (apps.get_model("studies", name) for name in ("Job", "Protocol"))
    steps = apps.get_model("studies", "HistoryStep").objects
    for protocol in Protocol.objects.iterator():
        protocol.from_pack = protocol.state == "ready" and protocol.items.exists() and not _drew(protocol)
        taken = protocol.participants.exclude(pool="preview").exists()
        if protocol.from_pack or taken or steps.filter(protocol=protocol).exists():
            _keep(apps, protocol)
        else:
            _discard(protocol)
        protocol.save()
    Job.objects.exclude(state="done").exclude(kind__in=NO_RENDERING).delete()
    for job in Job.objects.filter(kind__in=("clip", "recorded clip")).iterator():  # so that a lost clip can be mended
        Job.objects.filter(pk=job.pk).update(payload=upgrade.written_out(job.payload))
    for job in Job.objects.filter(kind="report", result__has_key="tally"):  # the console then calls it outdated
        del job.result["tally"]
        job.save()


def _drew(protocol: Any) -> bool:
    return bool(protocol.jobs.exclude(kind__in=("fit rules", "blind scores")).exists())


def _keep(apps: Any, protocol: Any) -> None:
    items = protocol.items.values("deck", "scene", "recipe")
    protocol.defaults = upgrade.defaults(protocol.source, protocol.defaults)
    protocol.findings = upgrade.findings(protocol.source, protocol.findings, protocol.rejected, items)
    for stimulus in apps.get_model("studies", "Stimulus").objects.filter(item__protocol=protocol).iterator():
        stimulus.content["look"] = upgrade.written_out(stimulus.content.get("look", {}))
        stimulus.save(update_fields=["content"])
    longest: list[dict[str, Any]] = []
    payloads = protocol.jobs.filter(kind="clip").values_list("payload", flat=True)
    games = (shot["recording"] for payload in payloads for shot in payload["shots"])
    for game in sorted(games, key=lambda one: -len(one["actions"])):
        if not any(game == other | {"actions": other["actions"][: len(game["actions"])]} for other in longest):
            longest.append(game)
    for game in longest:
        protocol.games.create(recording=game)


def _discard(protocol: Any) -> None:
    protocol.participants.all().delete()
    protocol.items.all().delete()
    protocol.jobs.clear()
    protocol.state, protocol.error = "failed", OUTDATED


class Migration(migrations.Migration):
    dependencies = [("studies", "0010_played_games")]

    operations = [migrations.RunPython(keep_results, migrations.RunPython.noop)]
