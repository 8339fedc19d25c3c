"""A folder of recordings, as its files are outlined for the checks, and as the list that a protocol freezes."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from agents.errors import AgentError
from agents.recorded.game import Reading, RecordedGame, Track
from agents.recorded.losses import failed_steps
from agents.recorded.videos import SUFFIXES
from agents.spec import Frozen
from studies.errors import InvalidStudy, Mistake, StudyError
from studies.texts.folder import check_media, inside

RECORDING = ".npz"
MOST_GAMES = 2000  # in one folder
MOST_MISTAKES = 5  # that are told at once


class ListedGame(Frozen):
    file: str  # in the study's folder
    video: str | None
    steps: int

    @property
    def name(self) -> str:
        return Path(self.file).stem


class GameList(Frozen):
    """Its text is part of a protocol's hash, so the same files must always give the same."""

    games: tuple[ListedGame, ...]
    tracks: dict[str, Track]  # those that all games have, in one shape and with no row to spare
    uneven: dict[str, str]  # for each other one, a file that lacks it or has it in another shape


@dataclass(frozen=True)
class Outline:
    """All that the checks need to know of one file."""

    listed: ListedGame
    size: str  # of its frames
    tracks: dict[str, Track]
    longer: frozenset[str]  # the arrays that have a row after the last action
    games: list[range]
    parted_by: dict[str, str]
    has_values: bool
    unfit_actions: str  # why they are no places in the set's `actions`, if they are not
    ambiguities: list[str]
    failures: int | str  # how many it has, or why that is not known


def list_name(folder: str) -> str:
    """Among a protocol's texts."""
    return f"{folder}/recordings.json"


@lru_cache(maxsize=16)
def read_list(text: str) -> GameList:
    return GameList.model_validate_json(text)


def outlines(study: Path, folder: str, actions: Sequence[str], reading: Reading) -> list[Outline]:
    """Checks all but the frames themselves."""
    found, mistakes = list[Outline](), list[str]()
    for file, video in _files(study, folder):
        try:
            found.append(_outline(study, file, video, actions, reading))
        except (AgentError, StudyError) as error:
            mistakes.append(f"{file} {error}" if isinstance(error, AgentError) else str(error))
        else:
            if (size := found[-1].size) != (first := found[0]).size:
                other = first.listed.file
                mistakes.append(f"{file} has frames of {size}, and {other} of {first.size}. They need one size")
        if len(mistakes) == MOST_MISTAKES:
            break
    if mistakes:
        raise InvalidStudy(map(Mistake, mistakes))
    return found


def list_games(files: Sequence[Outline]) -> GameList:
    exact = {one.listed.file: {n: t for n, t in one.tracks.items() if n not in one.longer} for one in files}
    tracks, uneven = shared_tracks(exact)
    return GameList(games=[one.listed for one in files], tracks=tracks, uneven=uneven)


def shared_tracks(files: Mapping[str, dict[str, Track]]) -> tuple[dict[str, Track], dict[str, str]]:
    """Those that all files have in one shape, and for each other one a file that differs."""
    (first, tracks), uneven = next(iter(files.items())), dict[str, str]()
    for file, own in files.items():
        uneven = {name: first for name in own if name not in tracks} | uneven
        uneven = {name: file for name in tracks if own.get(name) != tracks[name]} | uneven
    return {name: track for name, track in tracks.items() if name not in uneven}, dict(sorted(uneven.items())[:100])


def _files(study: Path, folder: str) -> list[tuple[str, str | None]]:
    """Each recording with its video, if it has one."""
    if not (study / folder).resolve().is_relative_to(study):
        raise StudyError(f"{folder} lies outside the study's folder. Move it there")
    if not (study / folder).is_dir():
        raise StudyError(f"there is no folder {folder} in the study's folder")
    paths = sorted((study / folder).glob("[!.]*"))
    videos = {path.stem: f"{folder}/{path.name}" for path in paths[::-1] if path.suffix.lower() in SUFFIXES}
    files = [(f"{folder}/{path.name}", videos.get(path.stem)) for path in paths if path.suffix.lower() == RECORDING]
    if not 1 <= len(files) <= MOST_GAMES:
        raise StudyError(f"the folder {folder} has {len(files):,} {RECORDING} files, and needs 1 to {MOST_GAMES:,}")
    return files


def _outline(study: Path, file: str, video: str | None, actions: Sequence[str], reading: Reading) -> Outline:
    with ExitStack() as stack:
        opened = []
        for name in filter(None, (file, video)):
            check_media(study, name)
            opened.append(stack.enter_context(inside(study, name).open("rb")))
        game = RecordedGame(opened[0], opened[1] if video else None, actions, reading)
        return Outline(
            listed=ListedGame(file=file, video=video, steps=len(game)),
            size="{1} by {0} pixels".format(*game.frame_size),
            tracks=game.tracks,
            longer=frozenset(name for name in game.tracks if game.archive.headers[name].shape[0] > len(game)),
            games=game.games,
            parted_by=game.parted_by,
            has_values=game.values is not None,
            unfit_actions=_unfit_actions(game),
            ambiguities=list(game.ambiguities()),
            failures=_failures(game),
        )


def _failures(game: RecordedGame) -> int | str:
    try:
        return int(failed_steps(game).sum())
    except AgentError as error:
        return str(error)


def _unfit_actions(game: RecordedGame) -> str:
    try:
        _ = game.actions  # reading them checks them
    except AgentError as error:
        return str(error)
    return ""
