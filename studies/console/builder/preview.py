"""A step as participants will see it, from their own templates, before anything is rendered."""

from contextlib import suppress
from functools import partial
from typing import Any

from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from pydantic import ValidationError

from studies.console.builder.nodes import Node
from studies.console.builder.working_copy import WorkingCopy
from studies.errors import StudyError
from studies.models import Study
from studies.participant import pages
from studies.participant.trials import page_context, widget_file
from studies.protocols.content import Panel
from studies.sources import OwnPanel
from studies.studyfile import StudyFile
from studies.studyfile.advice import as_taken
from studies.studyfile.conditions import Cell
from studies.studyfile.flow import FlowStep, Trials
from studies.studyfile.forms import pose, trial_forms
from studies.studyfile.page_files import file_name
from studies.studyfile.parts import TrialPart
from studies.tasks import Scene
from studies.tasks.widget import STYLE
from studies.texts.catalogue import CODE
from studies.texts.folder import VIDEOS
from studies.texts.language import ENGLISH, Phrasebook, gettext, speaking
from studies.texts.markup import ANSWER_TO, EXAMPLE_PARAGRAPH, pictured, pictured_labels, with_answers

LATER = '<p class="banner">Once the study is rendered, {} stands here.</p>'


def document(working: WorkingCopy, step: Node, cell: Cell) -> str:
    """A whole HTML page. Mistakes elsewhere in the study do not hold it back."""
    wording = working.unplanned.wording if working.unplanned else Phrasebook(step.top["language"].value or "en")
    with speaking(wording if CODE.fullmatch(wording.language) else ENGLISH):
        return _document(working, step, cell)


def _document(working: WorkingCopy, step: Node, cell: Cell) -> str:
    top = step.top
    simple = {part.name: part.written for part in top.parts if part.key.applies and isinstance(part.written, str)}
    alone = simple | {"participants": "1", "conditions": top["conditions"].written, "flow": [step.written]}
    try:
        study = StudyFile.model_validate(alone)
        context = _step(working, study, study.flow[0], cell)
    except (ValidationError, StudyError, LookupError):  # the last for a level that is not there
        context = {"notice": "The preview appears once this step has no mistakes."}
    html = render_to_string("console/builder/preview.html", context | {"title": top["title"].value})
    return with_answers(pictured_labels(html, partial(figure, working.study, "")), ANSWER_TO.format)


def figure(study: Study, page: str, address: str, description: str) -> str:
    """The file as it was uploaded, since nothing is converted before rendering."""
    name = file_name(page, address).replace("\n", " ")
    link = reverse("console:file", args=[study.slug, name])
    if name.lower().endswith(VIDEOS):
        return format_html('<video class="picture" src="{}" aria-label="{}" controls muted></video>', link, description)
    return format_html('<img class="picture" src="{}" alt="{}">', link, description)


def _step(working: WorkingCopy, study: StudyFile, step: FlowStep, cell: Cell) -> dict[str, Any]:
    if step.rounds:
        return {"notice": "Open one of the steps to see it."}
    if not study.applies(step, cell):
        return {"notice": "People in this condition do not get this step."}
    if step.trials:
        return _trial(working, study, step.trials, cell)
    text = ""
    if page := step.text_file:
        text = pictured(working.open(page).text, partial(figure, working.study, page))
        text = pages.LEGEND.sub(LATER.format("the legend of the condition's colours"), text)
        text = mark_safe(EXAMPLE_PARAGRAPH.sub(LATER.format("an example clip"), text))
    if step.consent:
        return {"consent": text or " "}
    if survey := step.questionnaire:
        asked = {"survey": survey, "questions": pose(study, survey.questions, cell)}
        return {"template": "participant/survey.html", "text": text, **asked}
    return {"template": "participant/page.html", "text": text}


def _trial(working: WorkingCopy, study: StudyFile, trials: Trials, cell: Cell) -> dict[str, Any]:
    """The set's first item, in each part that the file writes out."""
    scene, bundle = Scene(options=("a", "b")), working.unplanned
    if bundle:
        scene = bundle.study.clips[trials.clips].scenes(bundle.deck(trials))[0]
    elif trials.asking.chooses:
        return {"notice": "The preview appears once the conditions, clips and flow have no mistakes."}
    forms, parts, trials = trial_forms(study, trials, cell, "", scene), [], as_taken(study, trials, cell)
    for place, part in enumerate(trials.all_parts[: max(len(trials.parts), trials.main_place + 1)]):
        context = page_context(trials, forms, place) | {
            "stimulus": _stimulus(working, trials, part, cell),
            "overlay": "",
        }
        parts.append(render_to_string("participant/trial.html", context))
    return {"parts": parts, "style": widget_file(trials, STYLE)}


def _stimulus(working: WorkingCopy, trials: Trials, part: TrialPart, cell: Cell) -> dict[str, Any]:
    what = "its sequel" if part.sequel else "the clip"
    sides = [[OwnPanel(text=f"Once the study is rendered, {what} stands here.")]]
    if (bundle := working.unplanned) and not part.sequel:
        clips, condition = bundle.study.clips[trials.clips], bundle.condition(trials, bundle.study.shown(part, cell))
        with suppress(StudyError):  # of a source that draws its items
            sides = [
                [one for one in side if part.shows(one.heading)]
                for side in clips.sides(bundle.deck(trials), 0, condition)
            ]
    titles = (*(trials.asking.titles or ("",) * len(sides)), "")
    places = ([{"panel": _panel(working, panel)} for panel in side] for side in sides)
    return {"sides": [{"title": gettext(title), "places": its} for title, its in zip(titles, places, strict=False)]}


def _panel(working: WorkingCopy, own: OwnPanel) -> dict[str, Any]:
    if not own.file or own.written:
        text = working.open(own.file).text if own.written == "text" else own.text or f"The bars of {own.file}"
        return {"is": Panel(kind="text", heading=own.heading, text=text)}
    video = own.file.lower().endswith(VIDEOS)
    panel = Panel(kind="video" if video else "image", heading=own.heading, text=own.text, width=4, height=3)
    return {"is": panel, "addresses": [reverse("console:file", args=[working.study.slug, own.file])]}
