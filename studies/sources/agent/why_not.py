"""The job that answers "why not this action?": what happened after a decision, beside what each other action would have
led to."""

import saliency
from agents.environments.actions import action_message, action_words, laid_out
from agents.messages import _
from agents.playing.replaying import played_on, player_at
from agents.recording import Recording
from saliency.parts import Film
from studies.jobs.kinds import Progress
from studies.jobs.payloads import Json
from studies.models import Job
from studies.protocols.content import Content, Panel, Side
from studies.protocols.views import WHY_NOT
from studies.sources.agent.frozen_agents import load_agent
from studies.sources.agent.payloads import WhyNotDrawing
from studies.sources.games.method_panels import store_video
from studies.storage.files import scratch


def draw_why_not(job: Job, progress: Progress, payload: WhyNotDrawing) -> Json:
    """The payload's first step is the decision. Actions that look alike have one name, and count as one."""
    agent, start, stop = load_agent(payload.agent), payload.start, payload.stop
    real, words = played_on(agent, payload.recording, stop), action_words(agent.spec)
    held = max(1, round(payload.hold * agent.spec.emulator.steps_per_second))
    # Where people were asked for a move on screen, that is what the agent did, whichever action began it.
    taken = move if (move := f"move {payload.answer}") in words else agent.action_space.word(real.actions[start])

    def instead(action: int) -> Recording:
        """The action is held, and then the agent plays on."""
        player, actions = player_at(agent, real, start), list(real.actions[:start])
        while not player.over and len(actions) < stop:
            actions.append(player.step(action if len(actions) < start + held else None).action)
        return real.model_copy(update={"actions": tuple(actions), "finished": player.over})

    def panel(game: Recording, action: str, heading: str) -> Panel:
        shot = saliency.Shot(agent, game, start, min(stop, len(game)))
        with scratch() as folder:
            made = saliency.render([shot], payload.explanation, None, folder / "clip.mp4")
            film = Film(file=folder / "clip.mp4", made=made)
            return store_video(f"stimuli/{job.key}-{words.index(action)}", film, heading)

    happened, views = panel(real, taken, _("What happened: {name}", name=action_message(taken))), {}
    for action in (action for action in laid_out(words) if action != taken):
        name, index = action_message(action), words.index(action)
        side = Side(panels=(happened, panel(instead(index), action, _("What if: {name}", name=name))))
        views[f"{WHY_NOT}{index}"] = Content(sides=(side,), foil=name, look={"explanation": {}})
    files = sorted({file for view in views.values() for file in view.files})
    return {"views": [(name, view.model_dump(mode="json")) for name, view in views.items()], "files": files}
