"""Studies that follow each other. Each is a wave, and its people are those who completed the wave before it."""

from analysis.phrases import listed
from studies.errors import StudyError
from studies.models import Pool, Study
from studies.protocols.frozen import frozen
from studies.recruiters import RECRUITERS
from studies.studyfile import StudyFile
from studies.studyfile.conditions import Factor

MOST_WAVES = 12


def earlier(study: Study) -> list[Study]:
    """The nearest first."""
    return [study.follows, *earlier(study.follows)] if study.follows else []


def later(study: Study) -> list[Study]:
    """Several studies may follow one."""
    return [wave for follower in study.followers.order_by("pk") for wave in (follower, *later(follower))]


def together(study: Study) -> list[Study]:
    """All the waves that may share a person with this one, itself among them, from the first on."""
    first = [study, *earlier(study)][-1]
    return [first, *later(first)]


def kept_factors(file: StudyFile, followed: Study) -> list[Factor]:
    """The file's factors in which people have a level already, from `followed` or a wave before it."""
    waves = [followed, *earlier(followed)]
    had = {level for wave in waves for its in _files(wave) for factor in _between(its) for level in factor.levels}
    return [factor for factor in _between(file) if not had.isdisjoint(factor.levels)]


def followed_by(file: StudyFile) -> Study | None:
    """The study that a file follows. Raises unless the file can be launched so."""
    study, slug = Study.objects.filter(slug=file.slug).first(), file.participants.follows
    if study and slug != (study.follows and study.follows.slug):
        _check_change(study)
    if slug is None:
        return None
    if (followed := Study.objects.exclude(protocol=None).filter(slug=slug).first()) is None:
        raise StudyError(f"this study follows {slug!r}, which has not been published here. Publish that first")
    if study in (before := [followed, *earlier(followed)]):
        raise StudyError(f"{slug!r} comes after this study, so this one cannot follow it")
    if len(before) >= MOST_WAVES:
        raise StudyError(f"a study can have {MOST_WAVES} waves, and {slug!r} is the last of them")
    recruiter, used = RECRUITERS[file.participants.recruiter], {its.participants.recruiter for its in _files(followed)}
    if recruiter.lasting_ids and recruiter.name not in used:
        raise StudyError(
            f"with `recruiter: {recruiter.name}` people are known by an ID, and {slug!r} has none of that kind. "
            f"Write `recruiter: {min(used)}`, as it does, or `open`"
        )
    _check_groups(file, followed)
    return followed


def _check_change(study: Study) -> None:
    people = study.participants.filter(pool__in=(Pool.REAL, Pool.PILOT))
    if people.filter(pool=Pool.REAL).exists() or people.exclude(earlier=None).exists():
        was = f"{study.follows.slug!r}" if study.follows else "no study"
        raise StudyError(f"people have taken part while this study followed {was}, so `follows` cannot change")


def _check_groups(file: StudyFile, followed: Study) -> None:
    """A level that is spelt differently would deal people anew, and nobody would notice."""
    kept = kept_factors(file, followed)
    if any(len(factor.levels) > 1 for factor in kept) and (file.analysis.baseline or file.analysis.moderator):
        raise StudyError(
            "a baseline or a moderator must come before the conditions differ, and people have had theirs since "
            f"{followed.slug!r}. Take it out of the plan"
        )
    waves = [followed, *earlier(followed)]
    theirs = [(wave, factor) for wave in waves for factor in _between(frozen(wave.protocol_id or 0).study)]
    for wave, factor in theirs:
        sharing = [own for own in kept if not factor.levels.keys().isdisjoint(own.levels)]
        unrelated = not kept and len(factor.levels) > 1 and any(len(own.levels) > 1 for own in _between(file))
        if unrelated or any(not factor.levels.keys() <= own.levels.keys() for own in sharing):
            raise StudyError(
                f"people keep the group that they had in {wave.slug!r}, so this study needs a factor between "
                f"participants with the levels {listed(factor.levels)}. To deal them anew as well, add a second factor"
            )


def _between(file: StudyFile) -> list[Factor]:
    return [factor for factor in file.conditions if factor.assign == "between"]


def _files(study: Study) -> list[StudyFile]:
    return [frozen(pk).study for pk in set(study.steps.values_list("protocol", flat=True))]
