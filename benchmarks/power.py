"""Sets `power` beside the share of studies in which `analyze` finds the effect of `simulate`, for every template
whose plan tests `correct`.

Each template is published without clips, and simulated people are sent through it once. Their trials are then answered
again by `simulate`'s model, with other seeds. `power` gets the accuracies and the variances that those answers have.
Unless a test takes items as drawn at random, it asks about the study's own, so there only the people are new.
"""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import django
import numpy as np
import pandas as pd


def compare(name, folder, most, runs):
    from analysis.design import value_column
    from analysis.plan.questions import questions
    from analysis.power.advice import planned_point
    from analysis.power.grid import power_grid
    from analysis.power.pilot import estimate_spread
    from analysis.power.scenario import build_scenario
    from analysis.power.study import DealtStudy
    from analysis.results.answering import answer, sample_for
    from studies.participant.simulation import Crowd
    from studies.protocols.trial_flow import trial_flow
    from studies.studyfile import load
    from tests import unrendered

    file = unrendered.template(name, folder / name)
    bundle, study = load(file), unrendered.publish(file)
    design = bundle.outline().model_copy(update={"participants": min(bundle.study.participants.count, most)})
    if not (asked := [q for q in enumerate(questions(bundle.analysis, design), 1) if q[1].outcome == "correct"]):
        return
    number, question = asked[0]
    data = unrendered.simulated_data(study, design.participants, Crowd(), folder / f"{name}-data")
    scenario = build_scenario(design, bundle.analysis, trial_flow(bundle), number=number)
    sample = sample_for(data, question)
    trials = data.trials.loc[sample.rows.index[np.any([sample.within(arm) for arm in scenario.arms], axis=0)]]
    marks = answering(study, trials)
    new_items = DealtStudy(scenario, design.participants, scenario.items).unit == "both"
    # Against chance there is no level to add an effect to, and simulated people know some answers anyway.
    for effect in (0, 1) if len(scenario.arms) > 1 else (0,):
        answers = (marks(Crowd(run * new_items, effect), run) for run in range(runs))
        studies = [replace(data, trials=trials.assign(**{value_column("correct"): one})) for one in answers]
        found = [answer(one, question)[0].p for one in studies]
        rate = np.mean([p is not None and p < scenario.alpha for p in found])
        pooled = as_one([sample_for(one, question) for one in studies])
        means = [pooled.rows.value[pooled.within(arm)].mean() for arm in scenario.arms]
        baseline = means[1] if len(means) > 1 else scenario.baseline
        difference = 0.0 if len(means) > 1 and new_items and not effect else means[0] - baseline
        spread = replace(estimate_spread(pooled), variant=scenario.spread.variant and 0.0)
        assumed = replace(scenario, baseline=baseline, effect=difference, spread=spread)
        power = planned_point(assumed, power_grid(assumed, [design.participants], [scenario.items], runs=2000)).power
        cells = (
            f"`{name}`",
            question.test,
            design.participants,
            f"{100 * difference:.0f}",
            f"{power:.1%}",
            f"{rate:.1%}",
        )
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def answering(study, trials):
    """From a crowd and a run's number to its marks on these trials of the export."""
    from studies.participant.simulation import Chooser
    from studies.protocols.frozen import frozen
    from studies.protocols.parts import parts_of
    from studies.studyfile.acting import acting_levels

    protocol, stages = frozen(study.protocol_id), {}
    acting = acting_levels(protocol.bundle)
    for person in study.participants.all():
        own = person.stages.filter(stimulus__isnull=False).order_by("position")
        stages |= {(person.pseudonym, number): (person.slot_number, stage) for number, stage in enumerate(own, 1)}
    asked = [stages[key] for key in zip(trials.participant, trials.trial, strict=True)]

    def marks(crowd, run):
        people = {slot: Chooser(protocol, acting, crowd, 10**6 * run + slot) for slot in {slot for slot, _ in asked}}
        for slot, stage in asked:
            block, scene = protocol.study.entries[stage.entry].step.trials, protocol.stimuli[stage.stimulus_id].scene
            if block.advised_in_parts:
                part = parts_of(protocol, stage.entry, stage.stimulus_id, stage.condition)[block.main_place]
                _, choice = people[slot].advised(block, stage, part)
            else:
                _, choice = people[slot].choose(block, stage)
            yield float(block.asking.mark(scene, stage.flipped, choice)["correct"])

    return lambda crowd, run: list(marks(crowd, run))


def as_one(samples):
    """Studies that share neither people nor items, as one large pilot."""
    rows = pd.concat([one.rows.assign(study=number) for number, one in enumerate(samples)], ignore_index=True)
    apart = {
        key: pd.Categorical(rows.groupby(["study", key], observed=True).ngroup()) for key in ("participant", "item")
    }
    return replace(samples[0], rows=rows.assign(**apart))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("templates", nargs="*", help="default: all")
    parser.add_argument("--participants", type=int, default=32, help="at most")
    parser.add_argument("--runs", type=int, default=300)
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(DJANGO_SETTINGS_MODULE="secondguess.settings", SECONDGUESS_HOME=f"{folder}/home")
        django.setup()
        from studies.database import ensure_migrated
        from studies.protocols.templates import templates

        ensure_migrated()
        print("| Template | Test | People | Difference | `power` | Found |\n|---|---|---|---|---|---|")
        for name in options.templates or templates():
            compare(name, Path(folder), options.participants, options.runs)


if __name__ == "__main__":
    main()
