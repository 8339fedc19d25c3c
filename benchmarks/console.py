"""The CPU time of the console's slowest pages at the stated limits. docs/evidence/load.md has the method.

Run it from a checkout: python -m benchmarks.console [--against COMMIT] [--json]
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
CLIPS, CONDITIONS, PEOPLE, REALLY_SIMULATED, VISITS = 500, 10, 1200, 10, 4
TRIALS = {"short": 40, "long": CLIPS}  # for each person, by the study's slug
PAGES = {"builder": "design/forms/", "builder_clips": "design/forms/?at=clips", "review": "review/"}


def write_studies(folder: Path) -> None:
    folder.mkdir(parents=True)
    levels, rows = [f"level{number}" for number in range(CONDITIONS)], ["clip,condition,file,answer"]
    for clip in range(CLIPS):
        for number, level in enumerate(levels):
            Image.new("RGB", (16, 16), (clip % 250, clip // 250, number)).save(folder / f"{clip}{level}.png")
            rows.append(f"c{clip},{level},{clip}{level}.png,{('left', 'right')[clip % 2]}")
    (folder / "clips.csv").write_text("\n".join(rows))
    for slug, trials in TRIALS.items():
        block = {"task": "predict-action", "clips": "main"} | ({"sample": trials} if trials < CLIPS else {})
        keys = {"slug": slug, "title": "Large", "participants": PEOPLE, "conditions": {"levels": dict.fromkeys(levels)}}
        keys |= {"clips": {"main": {"table": "clips.csv"}}, "flow": [{"trials": block}]}
        (folder / f"{slug}.yaml").write_text(json.dumps(keys))


def fill() -> None:
    """Copies a few simulated people until each main study is full. The data folder is thrown away afterwards."""
    from django.db import connection, transaction

    from studies.models import Participant, Response, Stage

    stage, response = (", ".join(str(one.column) for one in model._meta.fields[2:]) for model in (Stage, Response))
    stages = f"""INSERT INTO studies_stage (participant_id, {stage})
        SELECT %s, {stage} FROM studies_stage WHERE participant_id = %s"""
    responses = f"""INSERT INTO studies_response (stage_id, {response})
        SELECT new.id, {response} FROM studies_stage new JOIN studies_stage old USING (position)
        JOIN studies_response ON stage_id = old.id WHERE new.participant_id = %s AND old.participant_id = %s"""
    with transaction.atomic(), connection.cursor() as cursor:
        for fields in list(Participant.objects.values()) * (PEOPLE // REALLY_SIMULATED):
            own = {key: value for key, value in fields.items() if key not in ("id", "token", "pseudonym")}
            person = Participant.objects.create(**own | {"pool": "real"})
            for statement in (stages, responses):
                cursor.execute(statement, [person.pk, fields["id"]])


def measure() -> dict[str, float]:
    """The median of three visits, after a first one. Someone completes before each visit of the unblinded monitor."""
    from django.contrib.auth.models import User
    from django.test import Client

    from studies.models import Participant

    client = Client(SERVER_NAME="localhost")
    client.force_login(
        User.objects.create(username="bench", is_superuser=True), "django.contrib.auth.backends.ModelBackend"
    )

    def seconds(page: str) -> float:
        start = time.process_time()
        assert client.get(f"/console/studies/{page}", follow=True).status_code == 200, page
        return round(time.process_time() - start, 3)

    def usual(page: str) -> float:
        return statistics.median([seconds(page) for _ in range(VISITS)][1:])

    found = {name: usual(f"short/{page}") for name, page in PAGES.items()}
    for slug in TRIALS:
        last = list(Participant.objects.filter(study__slug=slug, pool="real").values_list("pk", flat=True)[:VISITS])
        Participant.objects.filter(pk__in=last).update(state="active")
        found[f"monitor_{slug}"], visits = usual(f"{slug}/monitor/"), []
        assert client.post(f"/console/studies/{slug}/monitor/unblind").status_code == 302
        for pk in last:
            Participant.objects.filter(pk=pk).update(state="completed")
            visits.append(seconds(f"{slug}/monitor/"))
        found[f"unblinded_{slug}"], found[f"unblinded_{slug}_first"] = statistics.median(visits[1:]), visits[0]
    return found


def run(source: Path, home: Path, *arguments: object) -> str:
    environment = os.environ | {"PYTHONPATH": str(source), "SECONDGUESS_HOME": str(home)}
    environment["DJANGO_SETTINGS_MODULE"] = "secondguess.settings"
    command = [sys.executable, "-P", *map(str, arguments)]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True, text=True).stdout


def compare(folder: Path, commit: str | None) -> dict[str, dict[str, float]]:
    """The first version makes the studies, and each gets its own copy."""
    sources = {"now": ROOT}
    if commit:
        (old := folder / "source").mkdir()
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "x"], cwd=old, input=archive.stdout, check=True)
        sources = {"then": old} | sources
    first, home = next(iter(sources.values())), folder / "home"
    write_studies(folder / "study")
    for slug in TRIALS:
        run(first, home, first / "manage.py", "publish", folder / "study" / f"{slug}.yaml")
        run(first, home, first / "manage.py", "simulate", slug, "--participants", REALLY_SIMULATED)
    run(first, home, __file__, "--step", "fill")
    found = {}
    for name, source in sources.items():
        shutil.copytree(home, folder / name)
        run(source, folder / name, source / "manage.py", "study", "list")  # which migrates
        found[name] = json.loads(run(source, folder / name, __file__, "--step", "measure"))
    ratios = {page: round(found["now"][page] / then, 2) for page, then in found.get("then", {}).items()}
    return found | ({"ratio": ratios} if ratios else {})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--against", metavar="COMMIT", help="also measure that commit, on the same studies")
    parser.add_argument("--step", choices=["fill", "measure"], help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step:
        import django

        django.setup()
        print(json.dumps({"fill": fill, "measure": measure}[options.step]()))
        return
    with TemporaryDirectory() as temporary:
        found = compare(Path(temporary), options.against)
    print(json.dumps(found, indent=2) if options.json else "\n".join(f"{k:<6}{v}" for k, v in found.items()))


if __name__ == "__main__":
    main()
