"""Remakes the console's pictures, in studies/static/console/previews: python docs/make_previews.py [NAME...]

Each template gets a few seconds of two of its conditions side by side, and each game one still for the agents' cards.
"""

import csv
import runpy
import sys
from pathlib import Path

import av
import numpy as np
from PIL import Image

import agents
import saliency
from agents.environments import frames_per_step
from saliency.boards import chess_scores, chess_svg
from saliency.drawing.painting import is_large
from saliency.explanation import Explanation
from saliency.rendering import frames

STUDIES = Path(__file__).resolve().parent.parent / "studies"
OUT = STUDIES / "static/console/previews"
runpy.run_path(str(STUDIES / "examples/own-method/my_method.py"))
SEED, START, STOP, ZOOM = 1, 200, 290, 2
SHORT_GAME, SLOW_GAME = (40, 130), (0, 6)
OWN_GAMES = {"frozen-lake": (SEED, 25), "pendulum-steady": (2, 16)}  # as far as the holes, and a whole swing up
PLAIN, MAP, GREY = Explanation(), Explanation(explain="perturbation"), Explanation(explain="object", style="grey")
RULES = Explanation(explain="surrogate", depth=4, predicts="move", leaves=16)
PAIRS = {
    "predict-action": [("breakout", PLAIN), ("breakout", MAP)],
    "surrogate-rules": [("breakout", MAP), ("breakout", RULES)],
    "own-method": [("breakout", Explanation(explain="my-map")), ("breakout", Explanation(explain="sarfa"))],
    "lander": [("lunar-lander-steady", PLAIN), ("lunar-lander-steady", MAP)],
    "pendulum": [("pendulum-steady", PLAIN), ("pendulum-steady", MAP)],
    "takeover": [("breakout-20k", MAP), ("breakout-20k", Explanation(explain="sham"))],
    "frozen-lake": [("frozen-lake", PLAIN), ("frozen-lake", Explanation(explain="goal-chances"))],
    "amitai-2022": [("highway-right", PLAIN), ("highway-left", PLAIN)],
    "huber-2021": [("ms-pacman-power-pill", MAP), ("ms-pacman-fear-ghosts", MAP)],
    "own-videos": [("pong", PLAIN), ("pong", Explanation(explain="perturbation", target="both"))],
    "greydanus-2018": [("breakout-overfit", MAP), ("breakout-control", MAP)],
    "iyer-2018-matching": [("ms-pacman-objects", PLAIN), ("ms-pacman-objects", GREY)],
    "iyer-2018-prediction": [("ms-pacman-objects", GREY), ("ms-pacman-objects", Explanation(explain="object"))],
}
GAMES = ("breakout", "pong", "space-invaders", "ms-pacman", "lunar-lander", "pendulum-steady", "highway-right")


def played(agent: agents.Agent, explanation: Explanation) -> np.ndarray:
    """Frames as (steps, rows, columns, 3)."""
    slow = agent.spec.emulator.steps_per_second < 4
    start, stop = SLOW_GAME if slow else SHORT_GAME if agent.spec.features else (START, STOP)
    seed, stop = OWN_GAMES.get(agent.name, (SEED, stop))
    recording, scoring = agents.record(agent, seed, stop), explanation.scoring
    scores = saliency.score(agent, recording, start, stop, scoring) if scoring else None
    scale = saliency.colour_scale(explanation, [scores] if scores else [])
    return np.array(list(frames(saliency.Shot(agent, recording, start, stop, scores), explanation, scale)))


def write_preview(path: Path, left: np.ndarray, right: np.ndarray, rate: float) -> None:
    """Far more tightly compressed than a stimulus, since it ships in the package."""
    left = np.pad(left, [(0, 0), (0, right.shape[1] - left.shape[1]), (0, 0), (0, 0)])  # bars may stand underneath
    zoom = 1 if is_large(left.shape[1:]) else ZOOM
    axis = 1 if left.shape[2] > 2 * left.shape[1] else 2  # a road stands above the other
    joined = np.concatenate([left, np.full_like(left.take(range(4), axis), 255), right], axis)
    with av.open(path, "w", options={"movflags": "+faststart"}) as video:
        stream = video.add_stream("libx264", rate=round(rate), options={"crf": "29", "preset": "medium"})
        stream.height, stream.width = zoom * joined.shape[1], zoom * joined.shape[2]
        for picture in joined:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture.repeat(zoom, 0).repeat(zoom, 1), "rgb24")))
        video.mux(stream.encode())


def main(only: list[str]) -> None:
    OUT.mkdir(exist_ok=True)
    for name in only or [*PAIRS, *GAMES, "puri-2020-chess", "chess-advice"]:
        if name in PAIRS:
            cast = [(agents.load(agent), explanation) for agent, explanation in PAIRS[name]]
            left, right = (played(*side) for side in cast)
            spec = cast[0][0].spec
            rate = spec.emulator.steps_per_second * frames_per_step(spec.game)
            write_preview(OUT / f"{name}.mp4", left, right, rate)
        elif name in GAMES:
            agent = agents.load(name)
            game = agent.spec.game.split()[0].lower()
            Image.fromarray(played(agent, PLAIN)[-1]).save(OUT / f"{game}.png", optimize=True)
        else:
            puzzle = next(csv.DictReader((STUDIES / "examples" / name / "puzzles.csv").read_text("utf-8").splitlines()))
            scores = chess_scores(puzzle["fen"], puzzle["move"], "sarfa")
            (OUT / f"{name}-a.svg").write_text(chess_svg(puzzle["fen"], None), encoding="utf-8")
            (OUT / f"{name}-b.svg").write_text(chess_svg(puzzle["fen"], scores), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
