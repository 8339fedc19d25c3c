"""Publishes any study in a moment, with a line of text in place of each clip. All else is real."""

from dataclasses import asdict

from django.conf import settings

from analysis.reading.export import read_export
from studies.jobs.rendering import assembly
from studies.jobs.rendering.keeping import Inputs
from studies.jobs.rendering.page_plan import set_apart
from studies.models import Pool, Protocol
from studies.outputs.export import export
from studies.participant.simulation import simulate
from studies.protocols import templates
from studies.protocols.content import Content, DraftItem, Panel, Remarks, Side
from studies.protocols.views import ADVISING, BARE
from studies.services.publish import freeze, launch
from studies.studyfile import load
from tests import kit
from tests.sizes import resize

FEW_MOVES = {f"flow/{step}/trials": {"moves": 3} for step in (2, 5, 7)}
FEW_MOVES["conditions/levels/explained"] = {"explain": "action-values"}  # the agent's chances hold only for 50 moves
BLANK = Content(sides=(Side(panels=(Panel(kind="text", text="A clip."),)),))


def template(name, folder):
    """The study file of a template that needs no plugin and lacks no file."""
    file = templates.create(name, folder, in_console=name == "own-method")
    if name == "own-videos":
        kit.write_listed_videos(folder)
    return resize(file, FEW_MOVES) if name == "frozen-lake" else file


def publish(file):
    """Writes the items that the protocol's jobs would have led to, and does none of those jobs."""
    protocol, findings = freeze(load(file, settings.AGENTS_FOLDER)), Remarks()
    protocol.jobs.all().delete()
    protocol.items.all().delete()
    assembly._write(protocol, _drafts(protocol, findings))
    protocol.state, protocol.findings = Protocol.State.READY, asdict(findings)
    protocol.save(update_fields=["state", "findings"])
    return launch(protocol)


def simulated_data(study, people, crowd, folder):
    """What `analyze` reads after `simulate` and `export`."""
    assert simulate(study, people, crowd) == people
    export(study, folder, Pool.SIMULATED)
    return read_export(folder)


def _drafts(protocol, findings):
    bundle, drafts = Inputs.of(protocol).bundle, {}
    findings.software = {}
    for trials in bundle.study.blocks:
        clips, deck, scenes = bundle.study.clips[trials.clips], bundle.deck(trials), bundle.scenes(trials)
        names = {condition.levels: clips.item_names(deck, condition) for condition in deck.conditions}
        for (position, cell), variants in bundle.variants(trials).items():
            name, scene = names[cell][position], scenes[position]
            if deck.task.estimates:
                scene = scene.model_copy(update={"action": (position / len(scenes),) * len(scene.dimensions)})
            elif scene.answer is None and clips.finds_answers(deck):
                # Rising answers leave the Latin square as it is while they are unknown.
                options = sorted(deck.task.responses(scene))
                scene = scene.model_copy(update={"answer": options[position * len(options) // len(scenes)]})
            # A game is played by a real agent, which its stimulus names.
            game = {"agent": getattr(clips, "agent", ""), "explanation": {}, "scale": None, "tie": 0, "seed": position}
            content = BLANK.model_copy(update={"look": game}) if deck.task.arrangement == "game" else BLANK
            views = {cell: content}
            if trials.advised_in_parts:
                options = (option.value for option in deck.task.choices(scene, False))
                wrong = next(one for one in options if one not in deck.task.accepted(scene))
                views = {cell: BLANK.model_copy(update={"advice": scene.answer}), (*cell, BARE): BLANK}
                views[*cell, f"{ADVISING}1"] = BLANK.model_copy(update={"advice": wrong})
            for variant in variants:
                draft = DraftItem(trials.deck, position, name, scene, variant=variant)
                drafts.setdefault((trials.deck, name, variant), draft).stimuli.update(views)
    return set_apart(bundle.example_decks, list(drafts.values()))
