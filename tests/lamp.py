"""Games in which the agent always does what a lamp in the frame shows, so that every answer key is known from outside.

The lamp is a white bar in the left, middle or right third of a black frame."""

import numpy as np

import agents

ACTIONS = ["Left", "Stay", "Right"]
SIDE = 48


def frame(lamp):
    picture = np.zeros((SIDE, SIDE, 3), np.uint8)
    picture[8:40, 16 * lamp + 2 : 16 * lamp + 14] = 255
    return picture


def read(picture):
    """The action that the lamp in this picture shows, at any size."""
    thirds = np.array_split(np.asarray(picture)[: len(picture) // 2, :, :3].min(axis=2), 3, axis=1)
    return ACTIONS[int(np.argmax([third.mean() for third in thirds]))]


def game(number, steps=120):
    """The lamp is drawn by lot at every step. The noise below it keeps scenes apart."""
    rng = np.random.default_rng(number)
    lamps = rng.integers(0, len(ACTIONS), steps)
    frames = np.array([frame(lamp) for lamp in lamps])
    frames[:, 42:] = rng.integers(0, 200, (steps, 1, 12, 1)).repeat(4, 2)
    words = np.array([f"I chose {ACTIONS[lamp]}" for lamp in lamps])
    return {"frames": frames, "actions": lamps, "attention": frames[:, ::8, ::8, 0] / 255, "words": words}


class LampGame(agents.Simulator):
    """The agent's features are the lamp, and two numbers that keep scenes apart. Between two steps the picture shows
    the action that was taken, as a green frame, which no question about that action may show."""

    action_names = tuple(ACTIONS)
    feature_names = ("Left lamp", "Middle lamp", "Right lamp", "Wind", "Rain")
    frames_per_step = 2

    def reset(self, seed):
        self.rng, self.steps = np.random.default_rng(seed), 0
        self.step(0)

    def step(self, action):
        self.taken, self.lamp, self.weather = action, self.rng.integers(len(ACTIONS)), self.rng.random(2)
        self.steps += 1
        return 0

    @property
    def over(self):
        return self.steps > 150

    def observe(self):
        return [*np.eye(len(ACTIONS))[self.lamp], *self.weather]

    def draw(self):
        return frame(self.lamp)

    def between(self):
        return [frame(self.taken) * np.uint8([0, 1, 0])]


def register():
    agents.register_environment(agents.Environment(name="lamp", simulator=LampGame, steps_per_second=10))
