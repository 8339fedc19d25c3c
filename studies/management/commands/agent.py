from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import Any, get_args

from django.conf import settings

from agents.environments.gymnasium.declaration import name_from
from agents.errors import AgentError, describe
from agents.spec import Activation, AtariWrappers, Padding
from studies.management import base
from studies.management.base import Result, add_json_option, progress, whole_number

SEED = whole_number(0, 2**32 - 1)
STEPS = whole_number(0, 10**9)
GAME = "an Atari game, a Gymnasium id, or a YAML file with an id, its kwargs and its wrappers"


class Command(base.Command):
    help = "List, import, evaluate and train agents"

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name, purpose, add_options in (
            ("list", "show the bundled agents and your own, with their scores", _list_options),
            ("add", "import a checkpoint", _add_options),
            ("evaluate", "play whole games and print their scores", _evaluate_options),
            ("train", "train an agent; the same command resumes an interrupted run", _train_options),
        ):
            action = actions.add_parser(name, help=purpose, description=purpose)
            add_options(action)
            add_json_option(action)

    def run(self, **options: Any) -> Result:
        if options.get("game"):
            options["game"] = name_from(options["game"])
        actions = {"list": self._list, "add": self._add, "evaluate": self._evaluate, "train": self._train}
        return actions[options["action"]](settings.AGENTS_FOLDER, options)

    def _list(self, folder: Path, options: dict[str, Any]) -> Result:
        from agents.catalog import cards, find
        from agents.wording import card_table, card_text

        found = [find(options["name"], folder)] if options["name"] else cards(folder)
        text = card_text(found[0]) if options["name"] else card_table(found)
        return Result(text, {"agents": [card.model_dump(mode="json") | {"game": card.spec.game} for card in found]})

    def _add(self, folder: Path, options: dict[str, Any]) -> Result:
        from agents import add
        from agents.formats.settings import OVERRIDES
        from agents.wording import card_text

        overrides = {key: options[key] for key in OVERRIDES if options.get(key) is not None}
        if len(overrides.get("frame_skip", ())) == 1:
            overrides["frame_skip"] *= 2
        chosen = {key: options[key] for key in ("game", "network", "normalise", "replace", "play")}
        added = add(options["name"], options["file"], folder, settings=overrides, **chosen)
        for warning in added.warnings:
            self.warn(warning)
        text = f"Added {card_text(added.card.model_copy(update={'tried': None, 'warnings': ()}))}"
        if tried := added.tryout:
            text += f"\nIn a short try it scored {tried.score:g}, and random actions {tried.random_score:g}."
        return Result(text, added.card.model_dump(mode="json") | {"format": added.format, "warnings": added.warnings})

    def _evaluate(self, folder: Path, options: dict[str, Any]) -> Result:
        from agents import evaluate, load
        from agents.catalog import find
        from agents.storage import amend
        from agents.wording import evaluation_text

        if options["save"] and find(options["name"], folder).bundled:
            raise AgentError(f"{options['name']} is bundled, so --save cannot change its card.")
        agent = load(options["name"], folder)
        teacher = load(options["teacher"], folder) if options["teacher"] else None
        games, random_hints = {key: options[key] for key in ("episodes", "seed")}, options["random_hints"]
        with progress("Games") as report:
            result = evaluate(agent, **games, teacher=teacher, random_hints=random_hints, progress=report)
        if result.stalled:
            self.warn(f"{result.stalled} of the games were stopped after five minutes without a point or a lost life.")
        if options["save"] and random_hints:
            amend(agent.name, folder, random_hints_score=result.mean)
        elif options["save"]:
            amend(agent.name, folder, score=result.mean, agreement=result.agreement, **games)
        measured = {key: getattr(result, key) for key in ("scores", "mean", "steps", "stalled", "agreement")}
        return Result(evaluation_text(agent.name, result), {"agent": agent.name, "seed": options["seed"], **measured})

    def _train(self, folder: Path, options: dict[str, Any]) -> Result:
        from pydantic import ValidationError

        from agents.training.recipe import Recipe

        try:
            recipe = Recipe(**{key: options[key] for key in Recipe.model_fields if options[key] is not None})
        except ValidationError as error:
            raise AgentError(describe(error)) from error
        from agents import train

        with progress("Steps") as report:
            trained = train(options["name"], recipe, folder, progress=report, replace=options["replace"])
        name, plot = trained.card.name, trained.curve.with_suffix(".png")
        resumed = f", resuming at step {trained.resumed_at:,}" if trained.resumed_at else ""
        text = (
            f"Trained {name}{resumed}. Its learning curve is {plot}.\n"
            f"`secondguess agent evaluate {name} --save` measures its score."
        )
        details = {"curve": str(trained.curve), "resumed_at": trained.resumed_at}
        return Result(text, trained.card.model_dump(mode="json") | details)


def _list_options(parser: ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="show this agent's whole card")


def _add_options(parser: ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("file", type=Path, help="an ONNX file, a state dict, a Stable-Baselines3 zip, or our own")
    parser.add_argument("--game", "--env", help=f"{GAME}. Needed unless the file has our own format")
    parser.add_argument("--normalise", "--normalize", type=Path, metavar="FILE", help="VecNormalize's statistics")
    parser.add_argument(
        "--no-normalise", dest="normalise", action="store_const", const=False, help="VecNormalize changed only rewards"
    )
    parser.add_argument("--network", help="the name of a registered network that the weights belong to")
    parser.add_argument("--replace", action="store_true", help="overwrite an agent of this name")
    parser.add_argument("--no-play", dest="play", action="store_false", help="skip the short try against chance")
    option = parser.add_argument_group("what an ONNX file's inputs and outputs mean").add_argument
    option("--output", metavar="NAME", help="the output with the logits, the Q-values or the continuous action")
    option("--value", metavar="NAME", help="the output with the critic's value")
    option("--state", nargs=2, action="extend", metavar=("IN", "OUT"), help="a recurrent state; repeat it for more")
    option("--pixels", type=int, choices=(1, 255), help="the brightest pixel of a screen, as the graph takes it")
    option = parser.add_argument_group("settings that override those usual for the format").add_argument
    option("--atari-wrappers", choices=get_args(AtariWrappers), help="the library's wrappers that it was trained under")
    option("--rows", nargs=2, type=int, metavar=("TOP", "END"), help="crop the screen to these rows")
    option("--grey", choices=("mean", "luminance"), help="how colour becomes grey")
    option("--stretch", action=BooleanOptionalAction, help="stretch each frame's grey levels to 0..255")
    option("--size", type=int, help="the width and height of the network's input")
    option("--resize", choices=("bilinear", "area"), help="the filter that shrinks frames")
    option("--stack", type=int, help="how many frames the network sees at once")
    option("--padding", choices=get_args(Padding), help="what fills the stack at first: the first frame, or black")
    option("--objects", action=BooleanOptionalAction, help="object planes follow the frames")
    option("--frame-skip", nargs="+", type=int, metavar="N", help="frames per action, or the least and the most")
    option("--sticky", type=float, help="the chance that a frame repeats the previous action")
    option("--noops", type=int, help="the most idle frames at the start of a game")
    option("--max-pool", action=BooleanOptionalAction, help="take the brighter of the last two frames")
    option("--fire", action=BooleanOptionalAction, help="press FIRE at the start of each episode")
    option("--episodic-life", action=BooleanOptionalAction, help="each life is an episode, and not only the game")
    option("--actions", nargs="+", metavar="ACTION", help="the network's actions in order, if it has only some")
    option("--activation", choices=get_args(Activation), help="what stands between dense layers")
    option("--epsilon", type=float, help="play the best action, with this share of random ones, instead of sampling")


def _evaluate_options(parser: ArgumentParser) -> None:
    parser.add_argument("name", help="an agent, or a .safetensors file of our format")
    parser.add_argument("--episodes", type=whole_number(1, 10_000), default=20, help="how many games (20)")
    parser.add_argument("--seed", type=SEED, default=0, help="the first game's seed (0)")
    parser.add_argument("--teacher", help="also measure how often the agent agrees with this one")
    parser.add_argument("--random-hints", action="store_true", help="give a hint agent hints that tell nothing")
    parser.add_argument("--save", action="store_true", help="put the result on the agent's card")


def _train_options(parser: ArgumentParser) -> None:
    parser.add_argument("name")
    parser.add_argument("--game", "--env", help=f"learn from the rewards of this game: {GAME}")
    parser.add_argument("--algorithm", choices=("ppo", "dqn"), help="dqn needs fewer steps, and features (ppo)")
    parser.add_argument("--discount", type=float, help="what a reward counts for one step earlier (0.99)")
    parser.add_argument("--teacher", help="learn to play like this agent instead, by DAgger")
    parser.add_argument("--steps", type=STEPS, help="how many decisions to learn from (300,000)")
    parser.add_argument("--seed", type=SEED, help="decides the first weights and all games (0)")
    parser.add_argument(
        "--rate", type=float, help="the highest learning rate (DAgger 0.008, screens 0.001, features 0.002)"
    )
    parser.add_argument("--temperature", type=float, help="divide the teacher's logits by this (0.3)")
    parser.add_argument("--start-from", metavar="AGENT", help="start with this agent's weights")
    parser.add_argument(
        "--reward", nargs="+", action="extend", metavar="TERM=WEIGHT", help="change the reward, as in life=-10"
    )
    parser.add_argument("--objects", action="store_true", help="add a plane per kind of object to the input")
    parser.add_argument("--hints", choices=("expert", "random"), help="draw hint pixels: true ones or random ones")
    parser.add_argument("--snapshots", nargs="+", type=STEPS, metavar="STEP", help="also keep the agent at these steps")
    parser.add_argument("--replace", action="store_true", help="overwrite an agent or unfinished run of this name")
