"""Records a game once, and replays it as often as needed."""

from collections import OrderedDict
from collections.abc import Container, Iterator

from agents.agent import Agent
from agents.environments import environment
from agents.environments.frames import Screen
from agents.playing.player import Player, Position, Step
from agents.recording import Recording
from agents.spec import Action

# Clips of one game are scored and drawn one after another, and reaching a clip costs more than playing it. So a process
# keeps some of the positions that it has passed, by who watched and by all that had happened.
BOOKMARK_EVERY = 128  # steps
MOST_BOOKMARKS = 160  # of 0.3 to 1 MB
_bookmarks: OrderedDict[tuple[Agent, str], Position] = OrderedDict()


def record(agent: Agent, seed: int, steps: int | None = None) -> Recording:
    """Plays one game, to its end or for at most `steps` decisions."""
    player = Player(agent, seed)
    actions: list[Action] = []
    while not player.over and len(actions) != steps:
        actions.append(player.step().action)
    return Recording(agent=agent.fingerprint, seed=seed, actions=tuple(actions), finished=player.over)


def played_on(agent: Agent, recording: Recording, steps: int) -> Recording:
    """The same game, until its end or until it has at least `steps` decisions."""
    if recording.finished or len(recording) >= steps:
        return recording
    player, actions = player_at(agent, recording, len(recording)), list(recording.actions)
    while not player.over and len(actions) < steps:
        actions.append(player.step().action)
    return recording.model_copy(update={"actions": tuple(actions), "finished": player.over})


def replay(agent: Agent, recording: Recording, start: int = 0, stop: int | None = None) -> Iterator[Step]:
    """Yields the steps from `start` to before `stop`. The agent may be another than the one that played, with the
    same game and emulator settings: it then watches that game."""
    player = player_at(agent, recording, start)
    for action in recording.actions[start:stop]:
        yield player.step(action)


def player_at(agent: Agent, recording: Recording, step: int) -> Player:
    """The agent at the controls of that game, about to decide that step. It may play on in another way."""
    player = Player(agent, recording.seed)
    marked = (step, *range(step - step % BOOKMARK_EVERY, 0, -BOOKMARK_EVERY))
    keys = ((agent, recording.key(index)) for index in marked)
    if key := next((one for one in keys if one in _bookmarks), None):
        _bookmarks.move_to_end(key)
        player.restore(_bookmarks[key])
    for action in recording.actions[player.index : step]:
        player.step(action)
        if player.index % BOOKMARK_EVERY == 0 or player.index == step:
            bookmark(player, recording)
    return player


def bookmark(player: Player, game: Recording) -> None:
    """Of a player who has stepped alone. In a batch, the network's last digits would differ."""
    if environment(player.agent.spec.game).restorable:
        _bookmarks[player.agent, game.key(player.index)] = player.save()
        if len(_bookmarks) > MOST_BOOKMARKS:
            _bookmarks.popitem(last=False)


def pictures(agent: Agent, recording: Recording, start: int, stop: int) -> Iterator[Screen]:
    """What a person sees as each of those steps is decided."""
    return (screen for _, screen in film(agent, recording, start, stop, between=False))


def film(
    agent: Agent, recording: Recording, start: int, stop: int, *, between: bool = True, numbered: Container[int] = ()
) -> Iterator[tuple[int, Screen]]:
    """Each picture with its step. Where a step has several, its first is followed by those in which the action takes
    effect. The emulator alone replays them, unless an expert has to draw its hints. In the steps that are
    `numbered`, objects bear the numbers by which features call them."""
    if agent.spec.hints:
        yield from ((step.index, step.picture) for step in replay(agent, recording, start, stop))
        return
    # The agent watches as far as the start, so that its bookmarks serve the scores, other conditions and other clips.
    first = start if environment(agent.spec.game).restorable else 0
    emulator = player_at(agent, recording, first).emulator
    for index, action in enumerate(recording.actions[first:stop], first):
        if index >= start:
            yield index, emulator.draw_numbered() if index in numbered else emulator.frames.picture
        emulator.step(action)
        if between and index >= start:
            screens = emulator.between_numbered() if index in numbered else emulator.between()
            yield from ((index, screen) for screen in screens)
