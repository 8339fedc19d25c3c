"""Reads a Method sentence by sentence, and checks each against the export's tables and the study files.

A sentence that no pattern here knows fails, so a new one needs its check."""

import json
import re
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

import pandas as pd
from scipy import stats

from analysis.references import CITATION

CLAIMS = []
QUOTED = re.compile("“([^”]*)”")
REASONS = {
    "withdrew": lambda people: (people.state == "withdrawn") & ~people.finished,
    "answers erased afterwards": lambda people: (people.state == "withdrawn") & people.finished,
    "screened out": lambda people: people.state == "screened_out",
    "not finished yet": lambda people: people.state == "active",
    "failed attention checks": lambda people: (
        (people.attention_failed > 0) & people.state.isin(["completed", "active"])
    ),
    "left out by an amendment": lambda people: people.state.isin(["completed", "active"]),
}


def claim(pattern):
    return lambda check: CLAIMS.append((re.compile(pattern.replace("#", r"(\d+)") + "(?: |$)"), check))


class Facts:
    """`files` are the study files by hash, `finishers` those who reached the end, and `targets` the planned sizes."""

    def __init__(self, folder, results, files, finishers, targets):
        self.manifest = json.loads((folder / "manifest.json").read_text())
        people, trials = (
            pd.read_csv(folder / self.manifest["files"][name]["path"]) for name in ("participants", "trials")
        )
        self.files, self.targets, self.findings = files, targets, results.comparisons
        self.people = people.assign(finished=people.participant.isin(finishers))
        self.kept = self.people[self.people.participant.isin(results.data.people.index)]
        self.all_trials, self.in_force = trials, files[self.manifest["protocol"]]
        usable = trials.condition.isin(self.in_force["conditions"]["levels"])
        self.trials = trials[trials.participant.isin(self.kept.participant) & usable]
        taken = list(dict.fromkeys(people.protocol))
        self.hash = self.manifest["protocol"] if self.manifest["protocol"] in taken else taken[-1]
        self.described, self.plan = files[self.hash], self.in_force["analysis"]
        self.said, self.blocks = Counter(), {}

    def name(self, label):
        assert label not in self.plan["labels"], "a name that has a label"
        return {text: name for name, text in self.plan["labels"].items()}.get(label, label)

    def setting(self, people, key):
        return people.protocol.map(lambda one: self.files[one]["participants"].get(key, ""))

    def under(self, start):
        return self.people[self.people.protocol.str.startswith(start)]

    @property
    def finishers(self):
        return self.people[self.people.finished]


def verify(text, facts):
    """Afterwards `facts.said` counts the kinds of claim that were made."""
    text = CITATION.sub("()", text).replace(" ()", "")
    while text:
        check, found = next(
            ((check, found) for pattern, check in CLAIMS if (found := pattern.match(text))), (None, None)
        )
        assert found, f"nothing checks: {text[:200]}"
        assert check(facts, *(int(one) if one and one.isdigit() and len(one) < 9 else one for one in found.groups())), (
            found[0]
        )
        facts.said[check.__name__] += 1
        text = text[found.end() :]


# Participants


@claim(r"Participants (were recruited on Prolific|came by an open link \[.*?\])(?: \(n = #\))?\.")
def recruitment(facts, how, count):
    theirs = facts.setting(facts.people, "recruiter") == ("prolific" if "Prolific" in how else "open")
    return theirs.sum() == (count or len(theirs))


@claim(r"The planned sample was (at first )?#\.")
def target(facts, changed, count):
    return facts.manifest["pool"] == "real" and (count, bool(changed)) == (facts.targets[0], len(facts.targets) > 1)


@claim(r"These data are from a pilot, with a planned sample of #\.")
def pilot(facts, count):
    return facts.manifest["pool"] == "pilot" and [count] == facts.targets


@claim(r"The planned sample was changed from # to # on (\S+) at \S+ UTC, when # participants? had finished[^.]*\.")
def resized(facts, old, new, _, finished):
    step = next(one for one in facts.manifest["history"] if one["places"] == new)
    before = pd.to_datetime(facts.finishers.finished_at) <= pd.to_datetime(step["at"])
    return facts.targets[facts.said["resized"] :][:2] == [old, new] and finished == before.sum()


@claim(r"Of # who started, # finished\.")
def started(facts, everyone, finished):
    return (everyone, finished) == (len(facts.people), len(facts.finishers))


@claim(r"The plan was to exclude anyone who failed at least 1 attention check\.")
def rule(facts):
    return facts.plan["exclude"]["attention_failed"] == 1


@claim(r"We left out (.*?\))\.")
def losses(facts, parts):
    out, total = facts.people.drop(facts.kept.index), 0
    for count, who, reasons in re.findall(r"(\d+) who (finished|did not finish) \((.*?)\)", parts):
        theirs, total = out[out.finished == (who == "finished")], total + int(count)
        each = {why: int(number or count) for why, _, number in (one.partition(": ") for one in reasons.split("; "))}
        assert len(theirs) == int(count) == sum(each.values())
        assert all(0 < number <= REASONS[why](theirs).sum() for why, number in each.items())
    return total == len(out)


@claim(r"The study was amended, and people took part under # protocols: (.*?)\.")
def amended(facts, count, each):
    said = {start: int(number) for number, start in re.findall(r"(\d+) under (\w+)", each)}
    return count == len(said) and said == Counter(facts.people.protocol.str[:12])


@claim(r"The analysis takes (.*?) together, with no term for the protocol\.")
def pooled(facts, each):
    return {start: int(n) for n, start in re.findall(r"(\d+) of (\w+)", each)} == Counter(facts.kept.protocol.str[:12])


@claim(r"# participants? of protocol (\w+) (?:is|are) left out, since (.*?)\.")
def misfit(facts, count, start, why):
    out = facts.under(start).drop(facts.kept.index, errors="ignore")
    if "condition “" in why:
        out = out[out.condition == QUOTED.search(why)[1]]
        assert QUOTED.search(why)[1] not in facts.in_force["conditions"]["levels"]
    return 0 < count <= len(out)


@claim(r"Some planned tests have nobody of protocol (\w+), since .*?\.")
def gap(facts, start):
    return start != facts.manifest["protocol"][:12]


@claim(r"In all, # trials? had a condition that the study no longer has, and cannot be used\.")
def retired(facts, count):
    return count == (~facts.all_trials.condition.isin(facts.in_force["conditions"]["levels"])).sum()


@claim(r"The study no longer has a block (.*?)\. Its answers count in each test that names no block\.")
def gone(facts, names):
    return set(QUOTED.findall(names)) == set(facts.trials.block) - set(_blocks(facts.in_force))


@claim(r"The analysed answers are to # items?: # of the protocol in force, and # that an amendment .*?\)\.")
def replaced(facts, everything, current, earlier):
    answered = set(facts.trials["item"])
    gone = answered.intersection(facts.manifest["earlier_items"])
    return (everything, current, earlier) == (len(answered), len(answered - gone), len(gone))


@claim(r"The analysed sample was N = #(?: \((.*?)\))?(?:, with # trials?)?\.")
def sample(facts, count, groups, trials):
    sizes = {facts.name(name): int(number) for number, name in re.findall(r"(\d+) in “(.*?)”", groups or "")}
    assert sizes == Counter(facts.kept.condition) or (not sizes and facts.kept.condition.nunique() < 2)
    return (count, trials or 0) == (len(facts.kept), len(facts.trials))


@claim(r"It included # who did not finish\.")
def unfinished(facts, count):
    return count == (~facts.kept.finished).sum()


@claim(r"One test \((.*?), (.*?) vs (.*?)\) had # of its # participants\.")
def fewer(facts, outcome, first, second, count, of):
    theirs = facts.kept
    if facts.in_force["conditions"]["assign"] == "between":
        theirs = theirs[theirs.condition.isin(map(facts.name, (first, second)))]
    compared = {facts.name(first), facts.name(second)}
    offering = [name for name, file in facts.files.items() if compared <= set(file["conditions"]["levels"])]
    answered = theirs[theirs.protocol.isin(offering)].dropna(subset=facts.plan["covariates"])
    if outcome == "accuracy":
        shown = facts.trials[facts.trials.condition.isin(map(facts.name, (first, second)))]
        return (count, of) == (answered.participant.isin(shown.participant).sum(), len(theirs))
    return count <= len(answered) and count < of == len(theirs)


def _ages(facts):
    return next((facts.kept[name] for name in ("age", "age_years") if name == _age_column(facts.in_force)), None)


def _age_column(study):
    return next(step["survey"]["questions"][0]["name"] for step in study["flow"] if "survey" in step)


@claim(r"Those analysed were # to # years old \(M = (\S+), SD = ([\d.]+)(?:; missing for #)?\)\.")
def age(facts, low, high, mean, sd, missing):
    ages = _ages(facts)
    return (low, high, mean, sd, missing or 0) == (
        *(ages.min(), ages.max(), _tenths(ages.mean()), _tenths(ages.std()), ages.isna().sum()),
    )


@claim(r"\[Give the participants' age, or say that it was not recorded\.\]")
def no_age(facts):
    return _ages(facts) is None or _ages(facts).count() < 2


@claim(r"For their age, .*?\.")
def earlier_age(facts):
    return "age" in facts.people


@claim(r"The groups' mean ages lay between (\S+) and (\S+) years, F\(#, #\) = (\S+), p [=<>] \S+\.")
def ages_by_group(facts, low, high, groups, rest, statistic):
    ages = [its.dropna() for _, its in _ages(facts).groupby(facts.kept.condition)]
    means = [_tenths(mean) for mean in sorted(its.mean() for its in ages)]
    assert (groups, rest) == (len(ages) - 1, sum(map(len, ages)) - len(ages))
    return (low, high, statistic) == (means[0], means[-1], f"{stats.f_oneway(*ages).statistic:.2f}")


@claim(r"Those analysed( who finished)? took a median of (\S+) minutes \(interquartile range \S+ to \S+\)\.")
def duration(facts, some, median):
    return (median, bool(some)) == (_tenths(facts.kept.duration_s.median() / 60), not facts.kept.finished.all())


@claim(r"The reward for finishing was (.*?)\.")
def pay(facts, each):
    offered = Counter(facts.setting(facts.finishers, "pay").replace("", "[say what]"))
    said = re.findall(r"(?:^|, | and )(.*?) for (\d+) participants?", each) or [(each, len(facts.finishers))]
    return {reward: int(count) for reward, count in said} == offered


@claim(r"\[Say what participants were paid\.\]")
def no_pay(facts):
    return not any(facts.setting(facts.finishers, "pay"))


@claim(r"(?:Those who finished|Of those who finished, #) could earn (?:no bonus|a bonus of (.*?) for each right .*?)\.")
def bonus(facts, count, amount):
    def offered(rate, pay):
        forms = {"£1.00": "£{}", "£2.00": "£{}", "3 EUR": "{} EUR"}
        return forms.get(pay, "{} [give the currency]").format(f"{rate:.2f}") if rate else None

    amounts = list(map(offered, *(facts.setting(facts.finishers, key) for key in ("bonus_per_correct", "pay"))))
    return amounts.count(amount) == (count or len(amounts))


# Design and materials


@claim(r"The factor “(.*?)”, with the levels (.*?), varied (\w+) participants\.")
def factor(facts, name, levels, assign):
    written = facts.in_force["conditions"]
    return (facts.name(name), list(map(facts.name, QUOTED.findall(levels))), assign) == (
        *("condition", list(written["levels"]), written["assign"]),
    )


@claim(r"Participants were assigned to groups in randomly permuted blocks\. Dropouts' places were reopened\.")
def assigned(facts):
    return facts.in_force["conditions"]["assign"] == "between"


@claim(r"The level “(.*?)” was not recruited throughout: # of the # who started could not be assigned .*?\.")
def added(facts, level, barred, everyone):
    lacking = [facts.name(level) not in facts.files[one]["conditions"]["levels"] for one in facts.people.protocol]
    return (barred, everyone) == (sum(lacking), len(lacking))


def _seen(facts, block):
    """The trials of the finishers of the described protocol."""
    people = facts.people[(facts.people.protocol == facts.hash) & (facts.people.state == "completed")]
    return facts.all_trials[facts.all_trials.participant.isin(people.participant) & (facts.all_trials.block == block)]


@claim(r"In the blocks? (.*?), each person saw each of their items under (each|one) of the # within.*?\.")
def dealing(facts, blocks, way, count):
    shown = [_seen(facts, block).groupby(["participant", "item"]).shown.nunique() for block in QUOTED.findall(blocks)]
    assert count == len(facts.described["conditions"]["levels"])
    assert not any("condition" in _blocks(facts.described)[block] for block in QUOTED.findall(blocks))
    return all((each == (count if way == "each" else 1)).all() for each in shown)


@claim(r"What follows describes protocol (\w+)\.")
def described(facts, start):
    return facts.hash.startswith(start)


@claim(
    r"Protocol (\w+), under which # started and # of the analysed sample took part, differed in (.*?)\. \[Say how\.\]"
)
def departure(facts, start, everyone, kept, parts):
    theirs = facts.under(start)
    other = facts.files[theirs.protocol.iloc[0]]
    assert ("procedure" in parts) == (other["flow"] != facts.described["flow"])
    assert ("conditions" in parts) == (other["conditions"] != facts.described["conditions"])
    return (everyone, kept) == (len(theirs), theirs.index.isin(facts.kept.index).sum())


@claim(r"The set “main” had # items\.")
def items(facts, count):
    return count == 4


# Procedure. What is said of a block is gathered in `facts.blocks`, since a later one may refer to it.


def _tenths(value):
    return str(Decimal(f"{value:.9f}").quantize(Decimal("0.1"), ROUND_HALF_UP))


def _blocks(study):
    return {step["trials"]["name"]: step["trials"] for step in study["flow"] if "trials" in step}


def _told(facts, **words):
    for name in facts.current:
        facts.blocks[name] |= words
    return True


@claim(
    r"The blocks? (.*?)(?: each)? had # trials? in (random|a fixed) order"
    r"(?:, on a sample of # of 4 items)?, from the set “main”\."
)
def block(facts, names, count, order, sample):
    facts.current = QUOTED.findall(names)
    for name in facts.current:
        facts.blocks[name], written = {}, _blocks(facts.described)[name]
        assert (order == "random", sample) == (written["shuffle"], written.get("sample"))
    return all((_seen(facts, name).groupby("participant").size() == count).all() for name in facts.current)


@claim(r"(?:It|They) ran as “(.*?)” did(?:, except as follows)?\.")
def alike(facts, model):
    return _told(facts, **facts.blocks[model])


@claim(
    r"(?:Participants (predicted) what the agent would do next\. They|Participants) "
    r"were asked “(.*?)”, with the options “Left” and “Right”\."
)
def asked(facts, predicted, question):
    assert bool(predicted) == (question == "What will the agent do next?")
    return _told(facts, ask=None if predicted else question)


@claim(
    r"(?:The items were shown under “(.*?)” whatever a person's own level was"
    r"|Each person saw the items under their own condition)\."
)
def fixed(facts, level):
    return _told(facts, condition=level and facts.name(level))


@claim(r"(They rated their confidence on 5 points|Confidence was not asked for)\.")
def confidence(facts, words):
    return _told(facts, confidence="rated" in words or None)


@claim(r"(Feedback followed each answer|There was no feedback)\.")
def feedback(facts, words):
    return _told(facts, feedback="followed" in words or None)


def blocks_as_written(facts):
    keys = ("ask", "condition", "confidence", "feedback")
    told, written = facts.blocks, _blocks(facts.described)
    return [
        [(name, [block.get(key) or None for key in keys]) for name, block in each.items()] for each in (told, written)
    ]


# Analysis


@claim(r"The analysis plan was fixed before the first participant started \(protocol (\w+)\)\.")
def frozen(facts, start):
    return (
        all(facts.files[one]["analysis"] == facts.plan for one in facts.people.protocol)
        and start == facts.manifest["protocol"][:12]
    )


@claim(r"The analysis plan was amended on \S+ at \S+ UTC, when # participants? had finished[^.]*\.")
def replanned(facts, finished):
    steps = [step for step in facts.manifest["history"] if "analysis" in step["changed"] and step["started"]]
    at = pd.to_datetime(steps[facts.said["replanned"]]["at"])
    return finished == (pd.to_datetime(facts.finishers.finished_at) <= at).sum()


@claim(r"The analysis follows the plan of protocol (\w+), which (differs from|is the same as) the plan under .*?\.")
def followed(facts, start, relation):
    same = facts.files[facts.people.protocol.iloc[0]]["analysis"] == facts.plan
    return facts.manifest["protocol"].startswith(start) and same == ("same" in relation)


@claim(r"The (primary|secondary) outcome was (accuracy|response time) \(.*?\)\.")
def outcome(facts, kind, name):
    return facts.plan["outcomes" if kind == "primary" else "secondary"] == [
        "correct" if name == "accuracy" else "rt_ms"
    ]


@claim(
    r"For (accuracy|response time|accuracy and response time), we compared (.*?), by the (.*?)"
    r"(?:, in a model that adjusted for (.*?))?\."
)
def compared(facts, outcomes, pairs, test, covariate):
    pairs = [tuple(map(facts.name, pair)) for pair in re.findall("“(.*?)” with “(.*?)”", pairs)]
    names = [name for name, words in (("correct", "accuracy"), ("rt_ms", "time")) if words in outcomes]
    found = [one for one in facts.findings if one.question.outcome in names and (one.a, one.b) in pairs]
    assert len(found) == len(names) * len(pairs) and all(one.p is not None for one in found)
    facts.said["tests"] += len(found)
    words = {"crossed": "t test with", "mann-whitney": "Mann-Whitney", "wilcoxon": "Wilcoxon"}[found[0].question.test]
    adjusted = facts.plan["covariates"] if found[0].question.test == "crossed" else []
    return words in test and "means" not in test and [facts.name(one) for one in [covariate] if one] == adjusted


@claim(r"We could not run (.*?\))\. \[.*?\]")
def untested(facts, tests):
    facts.said["tests"] += tests.count(" vs ")
    return tests.count(" vs ") <= sum(one.p is None for one in facts.findings)


@claim(r"(?:For [^.]*?, a|A|Depending on the comparison, a) condition's value is reported as (.*?)\.")
def averaged(facts, words):
    return set(re.split("; (?:or )?", words)) <= {one.averaged for one in facts.findings}


@claim(r"A test that does not treat items as random supports conclusions about the items shown only\.")
def these_items(facts):
    return any(one.test and not one.random_items for one in facts.findings)


@claim(r"The significance level was (\.\d+)\.")
def alpha(facts, level):
    return float(level) == facts.plan["alpha"]


@claim(r"Holm's correction was applied (.*?)\. Intervals were not corrected\.")
def holm(facts, families):
    sizes = [int(size) for size in re.findall(r"over the (\d+)", families)]
    return sizes == [len(facts.in_force["conditions"]["levels"]) - 1] * (1 + len(facts.plan["secondary"]))


# What holds in every study that is generated, and brackets that claim nothing.
for sentence in (
    "[Give the participants' gender, or say that it was not recorded.]",
    "[Give the participants' age and gender.]",
    "[Name the ethics committee that approved the study.]",
    "[Say how the items were made and chosen, and how the conditions differed.]",
    "The study ran in a web browser. Participants could withdraw at any time. The supplement shows the pages.",
    "Participants first gave their consent.",
    "They answered the survey “A few questions” (2 questions, with 1 attention check), which could screen them out.",
    "Chance was 50%.",
    "A clip played to its end before they could answer, and could be replayed freely.",
    "Any other test was exploratory.",
):
    claim(re.escape(sentence))(lambda facts: True)
claim(r"The analysis was made with Secondguess \S+\.")(lambda facts: True)
