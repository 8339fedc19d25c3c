"""A plugin with a game whose right move a lamp shows, and whose further actions make it raise, hang or crash."""

import os
import time

import numpy as np

import agents
import saliency

ACTIONS = ("Left", "Stay", "Right", "Raise", "Hang", "Crash")


class Lamp(agents.Simulator):
    action_names, feature_names = ACTIONS, ("Left lamp", "Middle lamp", "Right lamp")

    def reset(self, seed):
        self.rng, self.steps, self.for_people = np.random.default_rng(seed), 0, 0 < seed < 2**31
        self.lamp = self.rng.integers(3)

    def step(self, action):
        print("A plugin may print.")
        if self.for_people and action >= 3:
            [lambda: 1 / 0, lambda: time.sleep(600), lambda: os._exit(3)][action - 3]()
        reward, self.lamp = float(action == self.lamp), self.rng.integers(3)
        self.steps += 1
        return reward

    @property
    def over(self):
        return self.steps >= 100

    def observe(self):
        return np.eye(3)[self.lamp]

    def draw(self):
        return np.eye(3, dtype=np.uint8)[self.lamp].reshape(1, 3, 1).repeat(48, 0).repeat(16, 1).repeat(3, 2) * 255


class SlowLamp(Lamp):
    def step(self, action):
        time.sleep(0.15)
        return super().step(action)


@saliency.method("lamp-words", legend="Why.", displays=[saliency.Text])
def lamp_words(agent, step):
    return saliency.Text(f"<{ACTIONS[step.explained]}> under lamp {step.observation.argmax()}")


agents.register_environment(agents.Environment(name="faulty-lamp", simulator=Lamp, steps_per_second=1))
agents.register_environment(agents.Environment(name="slow-lamp", simulator=SlowLamp, steps_per_second=1))
