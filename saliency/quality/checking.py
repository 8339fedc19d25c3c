"""Runs every check on an agent and a set of methods."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from agents.agent import Agent
from agents.environments.frames import Screen
from agents.playing.replaying import record, replay
from saliency.clip import Progress
from saliency.displays.kinds import FEATURE_BARS, ON_GAME
from saliency.errors import SaliencyError
from saliency.explanation import Explanation
from saliency.quality import deletion
from saliency.quality.cells import Maps, features_in
from saliency.quality.findings import Advantage, CheckedClip, Curve, Findings, MethodFindings
from saliency.quality.measures import estimate, is_flat, likeness
from saliency.quality.randomising import cascade, layers
from saliency.quality.sampling import SampledClip, map_steps, picture, sample
from saliency.scoring import score
from saliency.shot import check

Pictures = dict[str, tuple[Screen, Screen]]  # one frame of each method, with the real weights and with none of them


@dataclass(frozen=True)
class _Checked:
    """One method on one clip, with the real weights."""

    maps: Maps
    curves: deletion.Curves
    seconds: float


def check_methods(
    agent: Agent,
    methods: Mapping[str, Explanation],
    *,
    clips: int,
    steps: int,
    seed: int,
    cache: Path | None = None,
    progress: Progress | None = None,
) -> tuple[Findings, Pictures]:
    """Each clip comes from a game of its own, with the seeds from `seed` on. `methods` are named for the report."""
    for refusal in agent.spec.network.refusals("the check that draws the weights anew"):
        raise SaliencyError(f"{refusal}, so there is no report for {agent.name}.")
    target, depths = _target(agent, methods), list(layers(agent.network))
    samples = [sample(agent, seed + index, steps) for index in range(clips)]
    report, total = progress or (lambda done, total: None), clips * (1 + len(depths))
    rng = np.random.default_rng([seed, 4])
    checked: dict[str, list[_Checked]] = {name: [] for name in methods}
    randomised: dict[str, dict[str, list[float | None]]] = {name: {depth: [] for depth in depths} for name in methods}
    baselines, pictures = [], dict[str, list[Screen]]({name: [] for name in methods})
    # What is fitted to a randomised agent is of no use later, so it stays out of the user's cache.
    with TemporaryDirectory() as scratch:
        folder = cache or Path(scratch)
        # A first step takes what is done once (compiling, fitting) out of the cost per frame.
        setup = map_steps(agent, samples[0].recording, list(replay(agent, samples[0].recording, 0, 1)), methods, folder)
        for stage, watcher in enumerate(chain([agent], cascade(agent, seed))):
            for index, clip in enumerate(samples):
                report(stage * clips + index, total)
                seen = list(replay(watcher, clip.recording, clip.start))
                mapped = map_steps(watcher, clip.recording, seen, methods, Path(scratch) if stage else folder)
                if not stage:
                    baselines.append(deletion.baselines(agent, seen, target, rng))
                for name, found in mapped.items():
                    if stage:
                        randomised[name][depths[stage - 1]].append(likeness(checked[name][index].maps, found.maps))
                    else:
                        curves = deletion.mean_curves(agent, seen, found.maps, target, rng)
                        checked[name].append(_Checked(found.maps, curves, found.seconds))
                    if index == 0 and stage in (0, len(depths)):
                        pictures[name].append(picture(watcher, clip, methods[name], found.scores))
    report(total, total)
    findings = Findings(
        agent=agent.name,
        fingerprint=agent.fingerprint,
        game=agent.spec.game,
        target=target,
        clips=[_span(clip) for clip in samples],
        counts=deletion.counts(next(iter(setup.values())).maps.shape[1]),
        baselines={order: _curve([each[order] for each in baselines]) for order in baselines[0]},
        methods={
            name: _summarise(name, methods[name], checked, randomised[name], baselines, setup[name].seconds)
            for name in methods
        },
    )
    return findings, {name: (real, untrained) for name, (real, untrained) in pictures.items()}


def shows_map(agent: Agent, explanation: Explanation) -> bool:
    """Where the agent sees features, a map is a score for each. A method that does not say what it displays is tried
    on one step."""
    shown, features = explanation.shown, agent.feature_names
    if shown.displays:
        return shown.may_show(FEATURE_BARS) if features else shown.may_show(*ON_GAME)
    scores = score(agent, record(agent, 0, 1), 0, 1, explanation.scoring)
    return bool(features_in(scores, explanation, features) if features else scores.maps(explanation))


def _target(agent: Agent, methods: Mapping[str, Explanation]) -> str:
    for explanation in methods.values():
        check(agent, explanation)
    targets = {each.arguments.get("target", "actor") if each.method else None for each in methods.values()}
    if targets not in ({"actor"}, {"critic"}):
        raise SaliencyError("a report compares one or more methods that all explain the actor, or all the critic.")
    return str(targets.pop())


def _span(clip: SampledClip) -> CheckedClip:
    return CheckedClip(seed=clip.recording.seed, start=clip.start, stop=len(clip.recording))


def _curve(clips: list[deletion.Curves]) -> Curve:
    deleted, inserted = np.mean(clips, axis=0).tolist()
    return Curve(deletion=deleted, insertion=inserted)


def _summarise(
    name: str,
    explanation: Explanation,
    checked: dict[str, list[_Checked]],
    randomised: dict[str, list[float | None]],
    baselines: list[dict[str, deletion.Curves]],
    setup: float,
) -> MethodFindings:
    clips, advantages = checked[name], {}
    maps = [clip.maps for clip in clips]
    for order in baselines[0]:
        gains = [deletion.advantage(clip.curves, each[order]) for clip, each in zip(clips, baselines, strict=True)]
        deleted, inserted = map(estimate, np.transpose(gains))
        assert deleted and inserted
        advantages[order] = Advantage(deletion=deleted, insertion=inserted)
    return MethodFindings(
        explanation=explanation,
        randomised={depth: estimate(values) for depth, values in randomised.items()},
        curve=_curve([clip.curves for clip in clips]),
        advantage=advantages,
        next_step=estimate(likeness(each[:-1], each[1:]) for each in maps),
        other_clip=estimate(map(likeness, maps, maps[1:])),
        agreement={other: estimate(map(likeness, maps, (c.maps for c in checked[other]))) for other in checked},
        flat_share=is_flat(np.concatenate(maps)).mean(),
        ms_per_frame=1000 * sum(clip.seconds for clip in clips) / sum(map(len, maps)),
        setup_seconds=setup,
    )
