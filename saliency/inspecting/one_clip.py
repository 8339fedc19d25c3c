"""One clip with no study: plays a game, scores it for each agent and method, and writes a video or stills."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from tempfile import TemporaryFile

from agents.agent import Agent
from agents.files import replacing
from agents.playing import Player, Step
from agents.recording import Recording
from saliency.clip import Clip, Progress, reporting
from saliency.drawing.video import write_video
from saliency.errors import SaliencyError
from saliency.explanation import Explanation
from saliency.inspecting.raw import RawFile
from saliency.inspecting.side_by_side import Tile, side_by_side, tile
from saliency.rendering import Rendered, caption, enlarge, still_steps
from saliency.scale import colour_scale
from saliency.scores import Scores
from saliency.scoring import score, score_clip, whole_clip
from saliency.shot import Shot, check

MAX_PANELS = 24


@dataclass(frozen=True)
class Request:
    """The first agent plays, and the others watch its game. Each is explained in every way."""

    agents: Sequence[Agent]
    explanations: Sequence[Explanation]
    seed: int
    start: int
    steps: int
    cache: Path | None = None
    device: str = "cpu"
    fitting: Progress | None = None  # told how far a method's fit has come

    def __post_init__(self) -> None:
        if len(self.agents) * len(self.explanations) > MAX_PANELS:
            raise SaliencyError(f"at most {MAX_PANELS} panels fit side by side; name fewer agents or methods.")
        player = self.agents[0]
        for agent, explanation in product(self.agents, self.explanations):
            check(agent, explanation)
            if (agent.spec.game, agent.spec.emulator) != (player.spec.game, player.spec.emulator):
                raise SaliencyError(
                    f"{agent.name} cannot watch the game of {player.name}: agents side by side need the same game "
                    "and the same emulator settings."
                )


def explain(
    request: Request, out: Path, *, raw: Path | None = None, stills: int = 3, progress: Progress | None = None
) -> tuple[list[Tile], Rendered]:
    """Writes a video, or stills where `out` ends in .png. If the game ends first, the clip is shorter."""
    if raw and len(request.agents) * len(request.explanations) > 1:
        raise SaliencyError("--raw holds the numbers of one agent and one method; run the command once for each.")
    with ExitStack() as files:
        # Both files are opened before the work, and both appear only if all of it succeeds.
        draft = files.enter_context(replacing(out))
        raw_draft = raw and files.enter_context(replacing(raw))
        numbers = raw_draft and RawFile(files.enter_context(TemporaryFile(dir=raw_draft.parent)))
        panels = make_panels(request, progress, numbers.add if numbers else None)
        if raw_draft and numbers:
            numbers.write(panels[0].shot, panels[0].explanation, raw_draft)
        columns = len(request.explanations) if len(request.explanations) > 1 else len(panels)
        return panels, _write(panels, columns, draft, stills)


def make_panels(
    request: Request, progress: Progress | None = None, watch: Callable[[Step], None] | None = None
) -> list[Tile]:
    """Row by row, an agent a row. Each panel has a colour scale of its own, since logits differ in size."""
    jobs = list(dict.fromkeys(product(range(len(request.agents)), [each.scoring for each in request.explanations])))

    def share(job: int) -> Progress | None:
        return progress and (lambda done, total: progress(job * total + done, len(jobs) * total))

    recording, first = _play(request, share(0), watch)
    span, scored = (request.start, len(recording)), {jobs[0]: first}
    for job, (row, scoring) in enumerate(jobs):
        if scoring and not scored.get((row, scoring)):
            agent, cache, device = request.agents[row], request.cache, request.device
            scored[row, scoring] = score(
                agent,
                recording,
                *span,
                scoring,
                cache=cache,
                device=device,
                progress=share(job),
                fitting=request.fitting,
            )
    panels = []
    for (row, agent), explanation in product(enumerate(request.agents), request.explanations):
        scores = scored.get((row, explanation.scoring))
        names = [agent.name] * (len(request.agents) > 1)
        names += [explanation.explain or "plain"] * (len(request.explanations) > 1)
        scale = colour_scale(explanation, [scores] if scores else [])
        panels.append(Tile(", ".join(names), Shot(agent, recording, *span, scores), explanation, scale))
    return panels


def _play(
    request: Request, progress: Progress | None, watch: Callable[[Step], None] | None
) -> tuple[Recording, Scores | None]:
    """The first panel is scored while the game is played, which saves a replay, unless it needs the recording."""
    agent, scoring = request.agents[0], request.explanations[0].scoring
    player, actions = Player(agent, request.seed), list[int]()
    while not player.over and len(actions) < request.start:
        actions.append(player.step().action)
    if player.over:
        raise SaliencyError(
            f"this game ends after {len(actions):,} steps, so no clip starts at step {request.start:,}."
        )

    def play() -> Iterator[Step]:
        while not player.over and len(actions) < request.start + request.steps:
            step = player.step()
            actions.append(step.action)
            if watch:
                watch(step)
            yield step

    steps = reporting(play(), request.steps, progress)
    clip = Clip(agent, request.seed, request.start, steps, request.cache, request.device, fitting=request.fitting)
    scores = score_clip(clip, scoring) if scoring and not whole_clip(scoring) else None
    deque(steps, maxlen=0)  # a plain clip has no method to play it
    return Recording(agent=agent.fingerprint, seed=request.seed, actions=tuple(actions), finished=player.over), scores


def _write(panels: list[Tile], columns: int, out: Path, stills: int) -> Rendered:
    shot = panels[0].shot
    zoom, fps = shot.zoom(panels[0].explanation) if len(panels) == 1 or shot.large else 2, shot.fps
    if out.suffix.lower() == ".png":
        pictures = list(side_by_side(panels, columns, still_steps(shot, stills, panels[0].explanation)))
        sheet = enlarge(tile(pictures, min(len(pictures), 6) if len(panels) == 1 else 1), zoom)
        sheet.save(out)
        width, height, count = *sheet.size, len(pictures)
    else:
        width, height, count = write_video(side_by_side(panels, columns), fps, out, zoom)
    rules = [text for panel in panels if (text := caption(panel.shot, panel.explanation))]
    return Rendered(width=width, height=height, frames=count, fps=fps, caption="\n".join(rules))
