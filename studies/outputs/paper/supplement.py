"""Every page and question of a protocol in one HTML file, made by the templates that make participants' pages."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe

from analysis.phrases import counted
from studies.fieldwork.forms import forms_at
from studies.models import Stage
from studies.outputs.paper.description import bonus
from studies.outputs.paper.stills import still
from studies.participant import illustrations, pages, stimuli
from studies.participant.advising import SoFar
from studies.participant.trials import feedback_html, part_html
from studies.protocols.frozen import FrozenProtocol
from studies.protocols.parts import parts_of
from studies.questions.rules import in_words
from studies.studyfile.conditions import Cell, cell_name
from studies.studyfile.flow import Trials
from studies.studyfile.screening import screens
from studies.studyfile.study import Entry
from studies.tasks.widget import STYLE
from studies.texts.language import speaking
from studies.texts.markup import ANSWER_TO, with_answers

STYLES = ("tokens", "participant/participant", "participant/panels", "written", "participant/pictures", "supplement")
KINDS = {"consent": "Consent", "page": "Page", "survey": "Survey", "comprehension": "Comprehension check"}
STORED = "stored:"  # before a file's name, until its picture takes its place
MEDIUM = re.compile(rf'<(img|video)\b([^>]*?) (?:data-)?src="{STORED}([^"]+)"([^>]*)>(?:</video>)?')


@dataclass(frozen=True)
class Specimen:
    """A page, and who gets it."""

    title: str
    conditions: list[str]  # empty if all do
    html: str


def supplement(protocol: FrozenProtocol) -> str:
    study = protocol.study
    with speaking(protocol.bundle.wording):
        specimens = [*(one for entry in study.entries for one in _step(protocol, entry)), *_endings(protocol)]
        sheets = [Path(str(finders.find(f"{name}.css"))) for name in STYLES]
        sheets += dict.fromkeys(filter(None, (trials.asking.widget.files.get(STYLE) for trials in study.blocks)))
        context = {
            "protocol": protocol,
            "minutes": counted(max(1, round(protocol.minutes)), "minute"),
            "bonus": bonus(study.participants),
            "conditions": [cell_name(cell) for cell in study.cells()],
            "styles": mark_safe("\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets).replace("</", r"<\/")),
            "specimens": [(one, _standalone(one.html, number)) for number, one in enumerate(specimens)],
        }
        return render_to_string("paper/supplement.html", context)


def _address(file: str) -> str:
    return STORED + file


def _step(protocol: FrozenProtocol, entry: Entry) -> Iterator[Specimen]:
    """Conditions that get the same page share a specimen."""
    study, step = protocol.study, entry.step
    everyone = study.cells(None if step.trials or entry.rounds is not None else "between")
    versions: dict[tuple[str, str], list[str]] = defaultdict(list)
    for cell in (cell for cell in everyone if study.applies(step, cell)):
        found = _trials(protocol, entry, step.trials, cell) if step.trials else [_page(protocol, entry, cell)]
        for title, html in found:
            versions[title, html].append(cell_name(cell))
    for (title, html), names in versions.items():
        title += f", only if {in_words(step.if_)}" * bool(step.if_)
        html = with_answers(html, ANSWER_TO.format)
        yield Specimen(f"{entry.index + 1}. {title}", names if len(names) < len(everyone) else [], html)


def _page(protocol: FrozenProtocol, entry: Entry, cell: Cell) -> tuple[str, str]:
    if entry.step.consent:
        consent = mark_safe(illustrations.page(protocol, entry.index, (), _address))
        html = f'<section class="sheet">{render_to_string("participant/consent.html", {"consent": consent})}</section>'
    else:
        stage, last = Stage(entry=entry.index, condition=cell_name(cell)), entry is protocol.study.entries[-1]
        html = pages.stage_html(protocol, stage, _address, last=last)
    return KINDS[entry.step.kind], html


def _trials(protocol: FrozenProtocol, entry: Entry, trials: Trials, cell: Cell) -> Iterator[tuple[str, str]]:
    """The first item in all its parts, and each later item that has a question or options of its own."""
    asked, kind = set(), "Practice" if trials.practice else "Trials"
    for position in range(len(protocol.decks[trials.deck])):
        shown = protocol.find(trials.deck, position, protocol.study.shown(trials, cell))
        if (question := (shown.scene.ask or trials.asking.question(shown.scene), shown.scene.offered)) in asked:
            continue
        asked.add(question)
        stage = Stage(entry=entry.index, condition=cell_name(cell), stimulus_id=shown.pk, flipped=False)
        parts, forms = parts_of(protocol, entry.index, shown.pk, stage.condition), forms_at(protocol, stage, "")
        files = [file for part in parts if not part.rests for file in part.files(False)]
        numbered = trials.parts or parts[0].trials is not trials  # Advice adds a part for the first answer.
        for part in parts if position == 0 else [parts[parts[0].trials.main_place]]:
            title, feedback = f"{kind} “{trials.block}”, item {position + 1}", ""
            if numbered:
                title += f", part {part.place + 1}"
            if part.keys.feedback:
                feedback = feedback_html(forms[: part.place], {"correct": False})
            if part.keys.feedback and trials.asking.key(shown.scene) is not None:
                title += ", after a wrong answer"
            elif part.place and part.after_answers and not trials.parts:
                title += ", after the answer"
            for view in range(len(part.views))[:2]:
                html = _with_files(part_html(protocol, stage, part.place, "", feedback, SoFar(view=view)), files)
                yield title + ", on request" * view, illustrations.labelled(html, protocol, entry.index, _address)


def _with_files(html: str, files: list[str]) -> str:
    return re.sub(rf"{stimuli.MEDIA}(\d+)", lambda found: _address(files[int(found[1])]), html)


def _endings(protocol: FrozenProtocol) -> Iterator[Specimen]:
    """Those that this study can come to. No code is shown, since whoever has it could claim pay."""
    steps = [entry.step for entry in protocol.study.entries]
    endings = {
        "completed": ("At the end", True),
        "no_consent": ("For whoever declines", steps[0].consent),
        "incompatible": ("For a browser that cannot show the study", True),
        "screened_out": ("For whoever is screened out", screens(protocol.study)),
        "failed_comprehension": ("After a failed comprehension check", any(step.comprehension for step in steps)),
        "failed_attention": ("After failed attention checks", protocol.study.participants.attention_failures),
    }
    yield from (Specimen(title, [], pages.ending_html(name, None)) for name, (title, can) in endings.items() if can)
    asking = render_to_string("participant/withdrawing.html", {"token": "0" * 32})
    yield Specimen("Behind the link to withdraw, which is under every page", [], re.sub(' href="[^"]*"', "", asking))
    yield Specimen("After withdrawing", [], pages.ending_html("withdrawn", None))


def _standalone(html: str, number: int) -> str:
    """With its pictures inside it, its controls as they are once the clip has ended, and IDs of its own."""

    def picture(medium: re.Match[str]) -> str:
        if (jpeg := still(medium[3], "JPEG")) is None:
            return '<span class="banner">This file is missing.</span>'
        kept = "".join(re.findall(r' (?:class|width|height|alt)="[^"]*"', medium[2] + medium[4]))
        described = "" if " alt=" in kept else ' alt="The last frame of a clip"'
        return f'<img{kept}{described} src="data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}">'

    html = re.sub(r' (id|for|aria-labelledby)="', rf' \1="p{number}-', html)
    return mark_safe(MEDIUM.sub(picture, re.sub(r"(<[^<>]*) disabled\b", r"\1", html)))
