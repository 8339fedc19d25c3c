"""Clips that agents play, and that Secondguess explains and draws."""

import itertools
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from agents.environments import environment
from agents.environments.spaces import action_space
from agents.errors import AgentError
from agents.selection import Seed, Selection, unshared, without_default
from analysis.data.description import named
from saliency.explanation import Explanation
from studies.clip_sets import Condition, Deck, ShownAgent, Source, register
from studies.kinds.keys import Name, Path, Problem, labelled
from studies.sources.games import describing
from studies.sources.games.clips import EXAMPLE_SECONDS, NOT_IN_EXAMPLES, GameClips
from studies.tasks import Scene

FEWEST_STEPS = 3  # of a disagreement: one that is shared, the one that differs, and one that shows what came of it


@register
class AgentClips(Selection, GameClips):
    """Clips that Secondguess plays and renders."""

    key = "agent"
    words = "clips of an `agent`"
    plan = "studies.sources.agent.plan.agent_items"
    jobs = {
        "Choosing moments": {
            "game": "studies.sources.agent.moment_jobs.search_game",
            "set": "studies.sources.agent.moment_jobs.compose",
            "failure set": "studies.sources.agent.moment_jobs.compose_failures",
            "matches": "studies.sources.agent.moment_jobs.try_matches",
            "moments": "studies.sources.agent.moment_jobs.choose_at_once",
            "replay": "studies.sources.agent.moment_jobs.replay_game",
            "forks": "studies.sources.agent.moment_jobs.search_forks",
            "disagreements": "studies.sources.agent.moment_jobs.compose_forks",
            "matched": "studies.sources.agent.moment_jobs.choose_matched",
            "fit rules": "studies.sources.agent.moment_jobs.fit_rules",
        },
        "Writing moments": {"moment file": "studies.sources.agent.clip_jobs.write_moment"},
        "Scoring clips": {
            "scores": "studies.sources.agent.clip_jobs.score",
            "values": "studies.sources.agent.clip_jobs.value_options",
            "imported": "studies.sources.agent.clip_jobs.read_results",
            "scale": "studies.sources.games.jobs.find_scale",
        },
        "Drawing clips": {
            "clip": "studies.sources.agent.clip_jobs.draw",
            "sequel": "studies.sources.agent.clip_jobs.draw_sequel",
            "why not": "studies.sources.agent.why_not.draw_why_not",
        },
        "Trying blind rules": {"blind scores": "studies.sources.agent.moment_jobs.measure_rules"},
    }

    seed: Seed = Field(
        0,
        description="Decides the games and every draw. By default it follows from the set's name, so each set has "
        "games of its own.",
        json_schema_extra=without_default,
    )
    agent: str | None = Field(None, description="The agent that plays. `secondguess agent list` shows them.")
    agents: Annotated[dict[Name, str], BeforeValidator(labelled)] = Field(
        default_factory=dict, max_length=8, description="Several agents, as a list or as `label: agent`."
    )
    matched: bool = Field(
        False,
        description="With `agents` and `select: episode`: chooses games in which all the agents have the same points, "
        "lost lives and pauses, so that success does not tell them apart.",
    )

    @model_validator(mode="after")
    def _one_cast(self) -> "AgentClips":
        if self.agent and self.agents:
            raise ValueError("give `agent` or `agents`, not both")
        if self.matched and (len(self.agents) < 2 or self.select != "episode"):
            raise ValueError("`matched` needs two `agents` or more, and `select: episode`")
        return self

    @property
    def labels(self) -> list[str]:
        return list(self.agents)

    def in_part(self, name: str, variant: str, summary: int) -> "AgentClips":
        """The set with the games of that variant and summary. The first keeps the set's own, and so its moments."""
        part = (f":{variant}" if int(variant or 1) > 1 else "") + (f":summary {summary}" if summary else "")
        return (
            self.model_copy(update={"seed": zlib.crc32(f"{self.selection(name, {}).seed}{part}".encode())})
            if part
            else self
        )

    def cast(self, changes: dict[str, Any]) -> dict[str, str]:
        """Label to agent, under a cell's changes. A lone agent has no label."""
        agent = changes.get("agent", self.agent)
        return self.agents or ({"": agent} if agent else {})

    def selection(self, name: str, changes: dict[str, Any]) -> Selection:
        # Practice and main clips must come from different games without anyone thinking of it.
        keys = {"seed": zlib.crc32(self.first_name(name).encode())}
        keys |= self.model_dump(include=set(Selection.model_fields), exclude_unset=True)
        return Selection.model_validate(keys | {key: changes[key] for key in changes.keys() & {"select"}})

    def named_agents(self) -> Iterator[tuple[Path, str]]:
        if self.agent is not None:
            yield ("agent",), self.agent
        yield from ((("agents", label), agent) for label, agent in self.agents.items())

    def block_problems(self, deck: Deck) -> Iterator[Problem]:
        yield from super().block_problems(deck)
        if deck.task.arrangement == "pair" and len(self.agents) < 2:
            yield (), f"{deck.task.name} needs a clip set with two `agents` or more"

    def showing_problems(self, deck: Deck, condition: Condition, explanation: Explanation) -> Iterator[Problem]:
        task, changes, here = deck.task, condition.changes, condition.path
        if not self.cast(changes):
            yield deck.path, "say which `agent` plays" + (f" under {condition.name!r}" if changes else "")
        if self.agents and "agent" in changes:
            yield here, f"a level cannot set `agent`, since the clip set {deck.name!r} has `agents`"
        for agent in self.cast(changes).values():
            spec = deck.materials.cards[agent].spec
            yield from ((here, f"{agent}: {problem}") for problem in explanation.problems(spec))
            selection = self.selection(deck.name, changes)
            yield from ((deck.path, problem) for problem in selection.problems(spec, predicted=task.predicted))
        if self.selection(deck.name, changes).select == "disagreements":
            where = (*here, "select") if "select" in changes else (*deck.path, "select")
            yield from ((where, f"`select: disagreements` {problem}") for problem in self._pair_problems(deck))

    def _pair_problems(self, deck: Deck) -> Iterator[str]:
        if len(self.agents) < 2 or deck.task.arrangement != "pair":
            yield "shows two `agents` side by side, so it needs two or more, and a task such as compare-agents"
        if any(self.clip_steps(deck.materials.cards[agent].spec) < FEWEST_STEPS for agent in self.agents.values()):
            yield f"needs clips of {FEWEST_STEPS} steps or more, in which the agents can part. Raise `seconds`"
        for one, other in itertools.combinations(self.agents.values(), 2):
            if problem := unshared(deck.materials.cards[one].spec, deck.materials.cards[other].spec):
                yield f"compares {one} and {other}, which {problem}"

    def scenes(self, deck: Deck) -> list[Scene]:
        specs = [deck.materials.cards[agent].spec for agent in self._agents(deck)] if deck.task.predicted else []
        moves: tuple[str, ...] = ()
        with suppress(AgentError):  # `showing_problems` reports keys that do not suit the agent's actions.
            moves = self.answers(specs[0]) if specs else ()
        dimensions = min((spec.emulator.dimensions for spec in specs), key=len, default=())
        return self.planned_scenes(deck, moves, dimensions)

    def has_values(self, deck: Deck) -> bool:
        """A move on screen is made of many actions, so it has no value of its own. Nor has a direction."""
        specs = (deck.materials.cards[agent].spec for agent in self._agents(deck))
        return all(self.asks_action(spec.game) and not any(action_space(spec).refusals("credit")) for spec in specs)

    def example(self, deck: Deck, sets: Sequence[Source]) -> "AgentClips":
        """Without a seed, it comes from games of its own."""
        keys = self.model_dump(exclude_unset=True, exclude={"seed", "at", "matched", *NOT_IN_EXAMPLES})
        keys |= {"count": 1, "seconds": min(self.seconds, EXAMPLE_SECONDS)}
        keys["agents"] = dict(list(self.agents.items())[: 2 if deck.task.arrangement == "pair" else 1])
        return AgentClips.model_validate(keys | ({"select": "random"} if self.select == "explicit" else {}))

    def players(self, deck: Deck, condition: Condition) -> list[ShownAgent]:
        shown = self.selection(deck.name, condition.changes), self.explanation(deck, condition)
        return [ShownAgent(label, agent, *shown) for label, agent in self.cast(condition.changes).items()]

    def describe_agents(self, deck: Deck) -> Iterator[str]:
        cast = self.agents or {agent: agent for agent in self._agents(deck)}
        return describing.agent_sentences({label: deck.materials.cards[agent] for label, agent in cast.items()})

    def describe(self, deck: Deck) -> Iterator[str]:
        ways, seconds, sentences = set(), set(), dict[str, list[str]]()
        for condition in deck.conditions:
            selection, its = self.selection(deck.name, condition.changes), list[str]()
            for spec in (deck.materials.cards[agent].spec for agent in self.cast(condition.changes).values()):
                seconds.add(selection.clip_steps(spec) / spec.emulator.steps_per_second)
                by = {"by_action": selection.asks_action(spec.game), "by_critic": self.importance == "critic"}
                its.append(describing.choice_sentence(selection.select, **by, estimated=deck.task.estimates))
                if selection.of_failures:
                    horizon = selection.horizon_steps(spec) / spec.emulator.steps_per_second
                    its += describing.failure_sentences(selection, horizon)
                elif deck.task.estimates:
                    its += describing.action_sentences(None, 0, deck.flaws)
                elif deck.task.predicted:
                    its += describing.answer_sentences(selection, spec, deck.flaws)
            ways.add(selection.select)
            sentences[named(condition.name)] = its
        yield describing.size_sentence(deck, self, seconds, ways)
        yield from describing.scoped("Under", sentences)
        yield from describing.arrangement_sentences(deck, self)
        if self.matched:
            yield "The agents' games were matched in points, lost lives and pauses."

    def describe_values(self, deck: Deck) -> Iterator[str]:
        for spec in (deck.materials.cards[agent].spec for agent in self._agents(deck)):
            shared = len(self.answers(spec)) < spec.network.actions
            if spec.epsilon is None:
                yield "an option's value is the log of the probability that the policy gives it" + (
                    ", summed over the actions that it stands for" * shared
                )
            else:
                yield describing.values_clause("the network's Q-value or logit", shared=shared)

    def describe_condition(self, deck: Deck, condition: Condition) -> str:
        spec = deck.materials.cards[next(iter(self.cast(condition.changes).values()))].spec
        explanation = self.explanation(deck, condition)
        hidden = explanation.hide_score and bool(environment(spec.game).scoreboard)
        drawn = explanation.model_copy(
            update={"mark_player": explanation.marks_player(spec.game), "hide_score": hidden}
        )
        words = describing.look(deck, drawn, pixels=not spec.features)
        return words + (f", played by “{agent}”" if (agent := condition.changes.get("agent")) else "")

    def _agents(self, deck: Deck) -> list[str]:
        return [agent for condition in deck.conditions for agent in self.cast(condition.changes).values()]
