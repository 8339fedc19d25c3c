"""Studies of generated designs go through generated histories, and every sentence of their Method is checked."""

import random
import secrets
from collections import Counter

from hypothesis import HealthCheck, Phase, example, given, settings
from hypothesis import strategies as st

from analysis import analyze_export
from analysis.report.paper.sections import method_section
from studies.models import Pool
from studies.outputs.export import export
from studies.protocols import history
from studies.services.withdraw import erase_person, withdraw
from tests import kit
from tests.fieldwork.method_claims import Facts, blocks_as_written, verify

BLOCK = st.fixed_dictionaries(
    {"shuffle": st.booleans()},
    optional={
        "ask": st.just("Which way should it go?"),
        "feedback": st.just(True),
        "confidence": st.just(True),
        "sample": st.just(2),
    },
)
KEYS = {
    "levels": st.sampled_from(["ab", "abc"]),
    "recruiter": st.sampled_from(["open", "prolific"]),
    "pay": st.sampled_from([None, "£1.00", "£2.00", "3 EUR", "course credit"]),
    "bonus": st.sampled_from([0, 0.05, 0.1]),
    "age": st.sampled_from(["age", "age_years", "age_first_played"]),
    "blocks": st.lists(BLOCK, min_size=1, max_size=3),
    "plan": st.fixed_dictionaries(
        {key: st.booleans() for key in ("covariate", "ranks", "secondary", "labels", "attention", "unfinished")}
    ),
}
FATE = st.sampled_from(["finishes"] * 5 + ["is erased", "withdraws", "stalls", "is screened out", "is inattentive"])
CHANGE = st.fixed_dictionaries({}, optional=KEYS | {"places": st.just(True)})
PLAIN = {"levels": "ab", "recruiter": "prolific", "pay": "£1.00", "bonus": 0, "age": "age_years", "plan": {}}
PLAIN |= {"blocks": [{"shuffle": True}]}
LATER = {"levels": "abc", "recruiter": "open", "pay": "£2.00", "bonus": 0.05, "places": True}


def study_file(slug, assign, keys):
    plan, levels = keys["plan"], keys["levels"]
    people = {"count": 60, "recruiter": keys["recruiter"], "bonus_per_correct": keys["bonus"]}
    questions = [
        {"name": keys["age"], "type": "number", "ask": "How old?", "screen_out_below": 18},
        {"name": "reads", "ask": "Choose yes", "options": ["yes", "no"], "attention": "yes"},
    ]
    blocks = [kit.TRIALS | block | {"name": f"b{place}", "repeat": True} for place, block in enumerate(keys["blocks"])]
    if assign == "within" and len(blocks) == 1 and "sample" not in blocks[0]:
        blocks[0]["repeat"] = False
    if len(blocks) == 3:
        blocks[1]["condition"] = "a"
    ranks = "mann-whitney" if assign == "between" else "wilcoxon"
    test = ranks if plan.get("ranks") and not plan.get("covariate") else "crossed"
    return {
        "slug": slug,
        "participants": people | ({"pay": keys["pay"]} if keys["pay"] else {}),
        "conditions": {"assign": assign, "levels": dict.fromkeys(levels)},
        "flow": [{"consent": "consent.md"}, {"survey": {"questions": questions}}, *({"trials": one} for one in blocks)],
        "analysis": {
            "outcomes": ["correct"],
            "secondary": ["rt_ms"] if plan.get("secondary") else [],
            "compare": [{"levels": [level, "a"], "test": test} for level in levels[1:]],
            "covariates": [keys["age"]] if plan.get("covariate") else [],
            "labels": {"a": "No map", "b": "Heat map", "condition": "Explanation"} if plan.get("labels") else {},
            "alpha": 0.01 if plan.get("ranks") else 0.05,
            "exclude": {
                "unfinished": not plan.get("unfinished"),
                "attention_failed": 1 if plan.get("attention") else None,
            },
        },
    }


def take_part(study, fate, rng):
    """Returns the person's pseudonym if they reached the end."""
    person = kit.Person(study, f"?PROLIFIC_PID={secrets.token_hex(4)}").start()
    age = 12 if fate == "is screened out" else rng.randrange(18, 70)
    person.answer(fields={"q0": [str(age)], "q1": [str(int(fate == "is inattentive"))]})
    while person.stage["kind"] != "end":
        person.answer(choice=rng.randrange(2), rt_ms=rng.randrange(400, 2000))
        if fate in ("withdraws", "stalls"):
            return withdraw(person.row) if fate == "withdraws" else None
    if fate == "is erased":
        erase_person(study, person.row.pseudonym)
    return None if fate == "is screened out" else person.row.pseudonym


def test_every_sentence_of_the_method_is_true_of_the_export(database, tmp_path):
    said = Counter()

    @settings(max_examples=12, phases=[Phase.explicit, Phase.generate], suppress_health_check=list(HealthCheck))
    @given(
        assign=st.sampled_from(["between", "between", "within"]),
        first=st.fixed_dictionaries(KEYS),
        pilot=st.sampled_from([[], [], ["finishes", "finishes", "is erased"]]),
        crowd=st.lists(FATE, min_size=4, max_size=7),
        later=st.lists(st.tuples(CHANGE, st.lists(FATE, max_size=4)), max_size=2),
    )
    @example("between", PLAIN, ["finishes"], ["finishes"] * 5 + ["is erased"], [(LATER, ["finishes"] * 3)])
    @example(
        "within",
        PLAIN | {"blocks": [{"shuffle": True}] * 4 + [{"shuffle": True, "feedback": True}]},
        [],
        ["finishes"] * 4,
        [(LATER, [])],
    )
    def run(assign, first, pilot, crowd, later):
        slug, rng, files, finishers = f"s{secrets.token_hex(4)}", random.Random(0), {}, []

        def wave(keys, fates, **how):
            written = study_file(slug, assign, keys)
            study = kit.publish(kit.write_study(tmp_path / slug, **written), amend=True, **how)
            files[study.protocol.hash] = written
            finishers.extend(take_part(study, fate, rng) for fate in fates)
            return study

        def check(study, pool, targets):
            export(study, folder := tmp_path / f"{slug}-{pool}", pool)
            results = analyze_export(folder)
            facts, method = Facts(folder, results, files, finishers, targets), method_section(results)
            verify(" ".join(paragraph for part in method.parts for paragraph in part.paragraphs), facts)
            check_that_nothing_is_missing(facts)
            said.update(facts.said)

        if pilot:
            check(wave(first, pilot, pilot=7), Pool.PILOT, [7])
        study, keys, targets = wave(first, crowd), first, [60]
        for change, fates in later:
            if "places" in change:
                targets.append(targets[-1] + 5)
                history.resize(study, targets[-1], "ada")
            study = wave(keys := keys | change, fates)
        check(study, Pool.REAL, targets)

    run()
    assert {"pilot", "added", "departure", "bonus", "alike", "dealing", "age", "losses", "holm"} <= said.keys()


def check_that_nothing_is_missing(facts):
    told, written = blocks_as_written(facts)
    assert told == written
    taken = [facts.files[one] for one in facts.people.protocol.unique()]
    conditions, described = facts.in_force["conditions"], facts.described
    late = [level for level in conditions["levels"] if any(level not in one["conditions"]["levels"] for one in taken)]
    rates = facts.setting(facts.finishers, "bonus_per_correct")
    expected = {
        "recruitment": len({one["participants"]["recruiter"] for one in taken}),
        "resized": len(facts.targets) - 1,
        "losses": int(len(facts.kept) < len(facts.people)),
        "added": len(late) * (conditions["assign"] == "between"),
        "departure": sum(any(one[key] != described[key] for key in ("flow", "conditions")) for one in taken),
        "outcome": 1 + len(facts.plan["secondary"]),
        "tests": (len(conditions["levels"]) - 1) * (1 + len(facts.plan["secondary"])),
    }
    assert {name: facts.said[name] for name in expected} == expected
    assert facts.said["pay"] + facts.said["no_pay"] == 1
    assert bool(facts.said["bonus"]) == any(rates)
    assert facts.said["asked"] == len({block[1][0] for block in written})  # like blocks are said once
