"""Recordings whose every frame tells its game and step, so that a clip shows where it was cut from."""

import io

import av
import numpy as np
from django.core.files.storage import default_storage

from agents.recorded.choosing import choose
from agents.recorded.game import Reading, RecordedGame
from agents.recorded.picking import Picking
from agents.recorded.scanning import scan
from tests import kit

ACTIONS = ["Left", "Stay", "Right"]
CLIPS = {"recordings": "games", "actions": ACTIONS, "fps": 10, "count": 3, "seconds": 0.5}
RATE = {"task": "rate-clip", "clips": "main"}
BITS, CELL = 12, 8


def game(number, steps=60):
    """The top row of cells counts 256 * game + step in binary. The map lies on a cell that follows the step."""
    rng, codes = np.random.default_rng(number), 256 * number + np.arange(steps)
    cells = np.zeros((steps, 6, BITS), np.uint8)
    cells[:, 0] = 255 * (codes[:, None] >> np.arange(BITS) & 1)
    cells[:, 1] = rng.integers(0, 256, (steps, BITS))
    attention, values = np.zeros((steps, 6, BITS)), rng.random((steps, 3))
    attention[np.arange(steps), 4, np.arange(steps) % BITS] = 1
    return {
        "frames": cells.repeat(CELL, 1).repeat(CELL, 2)[..., None].repeat(3, 3),
        "actions": values.argmax(axis=1),
        "values": values,
        "attention": attention,
        "words": np.array([f"*step* {step}" for step in range(steps)]),
    }


def write_games(folder, games):
    folder.mkdir(parents=True, exist_ok=True)
    for number, arrays in enumerate(games):
        np.savez_compressed(folder / f"game-{number}.npz", **arrays)


def write_study(folder, games=None, levels=None, clips=None, blocks=None, **keys):
    write_games(folder / "games", [game(0), game(1)] if games is None else games)
    flow = [{"trials": block} if "clips" in block else block for block in blocks or [kit.TRIALS]]
    conditions = {"levels": levels or {"plain": None}}
    return kit.write_study(folder, items=0, conditions=conditions, clips=clips or {"main": CLIPS | keys}, flow=flow)


def frames_of(name):
    with default_storage.open(name) as file, av.open(file) as video:
        return [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]


def cells_of(frame, row):
    """(BITS, 3): the colours in the middles of a row of cells."""
    side = frame.shape[1] / BITS
    return frame[int((row + 0.5) * side), ((np.arange(BITS) + 0.5) * side).astype(int)].astype(int)


def places(panel):
    """The game and the step of each frame of a video, without the black between a summary's clips."""
    shown = (frame for frame in frames_of(panel["file"]) if frame.max() > 30)
    return [divmod(int((cells_of(frame, 0)[:, 0] > 128) @ 2 ** np.arange(BITS)), 256) for frame in shown]


def recorded(array, **keys):
    return {"explain": "recorded", "array": array, "legend": "What it shows"} | keys


def rendered(file, **options):
    protocol = kit.render(file, **options)
    assert protocol.state == "ready", protocol.error
    return protocol


def items(protocol, clips="main"):
    return list(protocol.items.filter(deck__endswith=f"/{clips}").order_by("position"))


def panels(item, condition="plain", side=0):
    return item.stimuli.get(condition=condition).content["sides"][side]["panels"]


def opened(arrays, video=None, **reading):
    np.savez_compressed(file := io.BytesIO(), **arrays)
    return RecordedGame(file, video, ACTIONS, Reading(**reading))


def picked(games, predicted=False, **keys):
    picking = Picking(**{key: value for key, value in (CLIPS | keys).items() if key != "recordings"})
    scans = (scan(opened(one), f"{number:012x}", picking, predicted=predicted) for number, one in enumerate(games))
    return choose(scans, picking, predicted=predicted, foils=False, rejected=())
