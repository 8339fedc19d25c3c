"""A game whose failures are known from outside. In each round a ball falls, and is lost unless the paddle stands under
it. The paddle is placed by lot and never moves. In a gusty round a coin decides instead, as the ball lands."""

import numpy as np

import agents

RATE, ROUND, LANDS, COLUMNS, CELL = 10, 12, 10, 6, 8  # a lost ball shows from step LANDS of its round


class Catching(agents.Simulator):
    action_names = ("Wait", "Whistle")
    feature_names = ("Height", "Ball", "Paddle", "Gust")

    def reset(self, seed):
        self.rng, self.steps, self.left = np.random.default_rng(seed), 0, 99
        self._deal()

    def _deal(self):
        self.ball, self.gusty, self.lost = self.rng.integers(COLUMNS), self.rng.random() < 0.15, False
        self.paddle = self.ball if self.rng.random() < 0.8 else (self.ball + self.rng.integers(1, COLUMNS)) % COLUMNS

    def step(self, action):
        self.steps += 1
        if self.steps % ROUND == LANDS:
            self.lost = self.rng.random() < 0.5 if self.gusty else self.ball != self.paddle
        if self.steps % ROUND == 0:  # the life is counted only after the flash
            self.left -= self.lost
            self._deal()
        return 0

    @property
    def lives(self):
        return self.left

    @property
    def over(self):
        return self.steps >= 25 * ROUND

    def observe(self):
        return [self.steps % ROUND, self.ball, self.paddle, self.gusty]

    def draw(self):
        cells = np.zeros((ROUND, COLUMNS, 3), np.uint8)
        cells[..., 0] = 200 * self.lost
        cells[-1, self.paddle], cells[min(self.steps % ROUND, LANDS), self.ball] = (0, 255, 0), 255
        return cells.repeat(CELL, 0).repeat(CELL, 1)


def register():
    record = agents.Environment(name="catching", simulator=Catching, steps_per_second=RATE, dying_frames=ROUND - LANDS)
    agents.register_environment(record)


def add_agent(folder, switch_on):
    import torch  # A plugin imports this file, before Django is ready and in the web process too.

    from tests.agents.checkpoints import imported, saved

    (plugin := folder / "catching_plugin.py").write_text("from tests import catching\n\ncatching.register()\n")
    switch_on(plugin)
    network = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.Linear(3, 2))
    return imported("catcher", saved(network, folder / "catcher.pt"), folder, "catching", activation="ReLU", epsilon=0)


def state_at(seed, step):
    game = Catching("catching", None, seed)
    for _ in range(step):
        game.step(0)
    return game
