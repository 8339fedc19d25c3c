"""Small studies on the frozen lake, and the lake itself in plain Gymnasium."""

import base64
import io
import json

import gymnasium
import numpy as np
from PIL import Image

from tests import kit

LEFT, DOWN, RIGHT, UP = range(4)
NAMES = ("Left", "Down", "Right", "Up")


def write(folder, levels=None, block=None, games=None, **keys):
    clips = {"games": {"agent": "frozen-lake", "select": "starts", "count": 2, "tie": 0.01} | (games or {})}
    flow = [{"consent": "consent.md"}, {"trials": {"task": "play", "clips": "games"} | (block or {})}]
    conditions = {"levels": levels} if levels else []
    return kit.write_study(folder, items=0, **{"conditions": conditions, "clips": clips, "flow": flow} | keys)


def plain(seed, actions=()):
    """The environment after these actions, with its cell and the rewards."""
    env = gymnasium.make("FrozenLake8x8-v1", success_rate=0.8, max_episode_steps=50, render_mode="rgb_array")
    cell, rewards = env.reset(seed=seed)[0], []
    for action in actions:
        cell, reward, *_ = env.step(action)
        rewards.append(reward)
    return env, cell, rewards


def picture(state, place=0):
    return np.array(Image.open(io.BytesIO(base64.b64decode(state["pictures"][place]))))


class Player(kit.Person):
    def turn(self, **keys):
        body = json.dumps({"position": self.stage["position"]} | keys)
        while "busy" in (reply := self.client.post(self.base + "play", body, content_type="text/plain").json()):
            pass  # Each try waits some seconds for the processes to start.
        self.now = reply.get("game", reply)
        return self.now

    def move(self, action, **keys):
        return self.turn(kind="move", number=self.now["number"], action=action, rt_ms=500, **keys)

    def play(self, choose):
        """One game, with the answer that ends its trial."""
        self.turn()
        while not self.now["over"]:
            self.move(choose(self.now))
        return self.answer(choice="over")

    @property
    def seed(self):
        return self.row.stages.get(position=self.stage["position"]).stimulus.item.recipe["spans"][0]["seed"]
