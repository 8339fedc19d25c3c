"""The forms' words. A key that is not listed goes by its name and its description, under "More settings".

Tables are by `Model.key`, or by `key` for any model.
"""

import re
from typing import NamedTuple

from studies.console.builder.nodes import Node


class Label(NamedTuple):
    text: str
    help: str | None = None  # in place of the key's description, where that speaks of YAML
    entry: str = "entry"  # what one part of it is called


SECTIONS = {
    "": "Basics",
    "conditions": "Conditions",
    "clips": "Clips",
    "flow": "Flow",
    "participants": "Recruiting",
    "analysis": "Plan",
}
# In the order in which they are shown, before the fold.
COMMON = {
    "StudyFile.title": Label("Title", "Participants see it above every page."),
    "StudyFile.language": Label("Language of the buttons and messages"),
    "StudyFile.conditions": Label(
        "Conditions", "What you vary. A factor has levels, and the first is the baseline.", "factor"
    ),
    "StudyFile.clips": Label("Clips", "The sets of videos, pictures or puzzles that trials show.", "clip set"),
    "StudyFile.flow": Label("Flow", "What a participant goes through, in order. Open a step to edit it.", "step"),
    "StudyFile.participants": Label("Recruiting"),
    "StudyFile.analysis": Label("Plan", "The analysis that you commit to. Only what the design can answer is offered."),
    "Participants.count": Label("Number of participants"),
    "recruiter": Label("Where they come from", ""),
    "Participants.minutes": Label("Duration in minutes", "Leave it empty for our estimate."),
    "follows": Label(
        "Second visit: the study that people must have completed",
        "Its short name. They keep their pseudonym and their group. Leave it empty for a first visit.",
    ),
    "after_hours": Label("Hours until they may come back", "Counted from the end of their first visit."),
    "assign": Label("Who gets which level", ""),
    "Factor.levels": Label("Levels", "", "level"),
    "explain": Label("Explanation method", "For an agent's clips. With your own files, leave it at none."),
    "AgentClips.agent": Label("Agent", "The agent that plays."),
    "AgentClips.select": Label("Which moments", ""),
    "AgentClips.count": Label("Number of clips", ""),
    "AgentClips.seconds": Label("Seconds a clip", ""),
    "Starts.agent": Label("Adviser", "The agent that advises and scores each move. People play its game."),
    "Starts.count": Label("Number of games", "A game can be lucky, so a study needs about a dozen."),
    "table": Label("Table", "The file that says which of your files shows which clip. The grid fills it in."),
    "puzzles": Label("Table of puzzles"),
    "PuzzleClips.count": Label("Number of puzzles", ""),
    "FlowStep.consent": Label("File", "People agree to this page first, or decline."),
    "FlowStep.page": Label("File", ""),
    "FlowStep.trials": Label("Trials", ""),
    "FlowStep.survey": Label("Survey", ""),
    "FlowStep.comprehension": Label("Comprehension check", "Each question needs its right answer."),
    "rounds": Label("Rounds", "People go through these steps once under each within-participants level.", "step"),
    "task": Label("Task", ""),
    "TrialPart.task": Label("Ask the task in this part", ""),
    "Trials.clips": Label("Clip set", ""),
    "Trials.ask": Label("The task's question", "Leave it empty for the usual one."),
    "EstimateAction.tolerance": Label(
        "Largest error that counts as right", "As a share of the action's range, between 0 and 1."
    ),
    "Play.moves": Label("Moves a game"),
    "Play.steps_per_move": Label("Steps a move"),
    "practice": Label("These are practice trials", "They give feedback, and stay out of the analysis."),
    "Trials.advice": Label(
        "Advice", "An adviser's answer that people may follow. A level's explanation comes with it."
    ),
    "Advice.when": Label("When people get it", ""),
    "LevelAdvice.when": Label("When people get it", "Leave it unset for the block's."),
    "Advice.right": Label(
        "Share of right advice", "From 0 to 1. The rest is made wrong. Leave it empty to plant none."
    ),
    "LevelAdvice.right": Label("Share of right advice", "From 0 to 1. Leave it empty for the block's."),
    "confidence": Label("Ask how sure people are", ""),
    "reason": Label("Ask why, in free text", ""),
    "title": Label("Heading", ""),
    "Question.ask": Label("Question", "", "wording"),
    "Statement.ask": Label("Statement", "", "wording"),
    "TrialPart.ask": Label("Heading", "Leave it empty for the usual one."),
    "ask": Label("Question"),
    "Question.type": Label("Kind of answer", ""),
    "options": Label("Options", "", "option"),
    "statements": Label("Statements", "For a scale of several items. Their score goes into the export.", "statement"),
    "Question.labels": Label(
        "Points of the scale", "From lowest to highest, scored from 1. A slider has two.", "point"
    ),
    "Confidence.labels": Label("Points of the scale", None, "point"),
    "RateClip.labels": Label("Points of the scale", None, "point"),
    "Question.reversed": Label("Reverse-scored statements", ""),
    "min": Label("Lowest, or fewest"),
    "max": Label("Highest, or most"),
    "Question.name": Label("Name in the data", "A short word for its column in the export and the plan."),
    "questions": Label("Questions", "", "question"),
    "parts": Label("Parts", "Divides each trial. A part's answers are locked before the next part shows.", "part"),
    "TrialPart.condition": Label("Show everyone this condition", "Leave it empty for the block's."),
    "sequel": Label("Play on from the decision", "People see what happened next, without any explanation."),
    "one_of": Label("The answer was one of these", "", "answer"),
    "at_least": Label("It was at least", ""),
    "at_most": Label("It was at most", ""),
    "tries": Label("Tries"),
    "mean": Label("The mean of"),
    "sum": Label("Or the sum of"),
    "outcomes": Label("Outcomes", "With none ticked it is accuracy, or the rating if no answer is right.", "outcome"),
    "compare": Label("Comparisons", "With none, each level is compared with the first.", "comparison"),
    "Comparison.levels": Label("Conditions", "The effect is the first minus the second.", "condition"),
    "test": Label("Test", ""),
    "alternative": Label("Prediction", ""),
    "tests": Label("Other analyses", "", "analysis"),
    "Plan.baseline": Label("Baseline", "A block from before the conditions differ. Tests adjust for it.", "block"),
    "Plan.curve": Label("Learning curve", "Tick the blocks that are its rounds.", "block"),
    "Plan.moderator": Label("Moderator", "Tests whether the effect depends on this earlier answer."),
    "smallest_effect": Label("Smallest effect that matters", None, "outcome"),
    "exclude": Label("Exclusions"),
    "unfinished": Label("Leave out people who did not finish", ""),
    "attention_failed": Label("Failed attention checks"),
}
RARE = {
    "format": Label("Version of the file format"),
    "slug": Label("Short name", "The study's name in addresses and commands. A study keeps it."),
    "wording": Label("File of your own wording"),
    "parameter": Label("Name of the ID in the link"),
    "credit_url": Label("SONA's completion address"),
    "Participants.codes": Label("Completion codes", None, "code"),
    "time_limit_minutes": Label("Time limit in minutes"),
    "attention_failures": Label("Failed attention checks that end the study"),
    "bonus_per_correct": Label("Bonus for a right answer"),
    "bonus_per_point": Label("Bonus for a point"),
    "min_screen": Label("Smallest window"),
    "seed": Label("Random seed"),
    "Factor.name": Label("Name of the factor"),
    "Factor.order": Label("Order of the levels"),
    "target": Label("What is explained"),
    "like": Label("Level that the sham imitates", ""),
    "Level.advice": Label("Advice under this level", "What differs from the blocks that give advice."),
    "on_request": Label("Cover the explanation until people ask for it", ""),
    "what-if.action": Label(
        "The other action to show", "Unless you choose, it is the best-rated one that makes a visible difference."
    ),
    "Level.agent": Label("Another agent"),
    "Level.select": Label("Other moments"),
    "agents": Label("Several agents", "In place of one, to compare them.", "agent"),
    "at": Label("Moments named by hand", "", "moment"),
    "split": Label("Divide among these blocks", "Each person gets each clip in just one of them.", "block"),
    "horizon": Label("Seconds to look ahead"),
    "Starts.select": Label("Which games", ""),
    "tie": Label("Margin for a tie"),
    "first_named": Label("First name of the set"),
    "join": Label("Join the moments into one video", ""),
    "only": Label("Show only under these levels", "With none ticked, everyone gets it."),
    "if": Label("Show only after certain answers", "People get it if all the rules here hold.", "rule"),
    "none_of": Label("The answer was none of these", "", "answer"),
    "above": Label("It was more than", ""),
    "below": Label("It was less than", ""),
    "answered": Label("There was an answer", "No means that the question was left open, or was not asked."),
    "replays": Label("Replays allowed"),
    "Trials.name": Label("Name in the data"),
    "time_limit": Label("Time limit in seconds"),
    "Trials.sample": Label("Clips for each person"),
    "Trials.condition": Label("Show everyone this condition", "For a test without explanations, after learning."),
    "panels": Label("Show only these panels", None, "heading"),
    "shuffle": Label("Shuffle the trials"),
    "shuffle_options": Label("Shuffle the options"),
    "optional": Label("May be left open", ""),
    "attention": Label("Attention check: the option that passes", ""),
    "answer": Label("Right answer", None, "answer"),
    "points": Label("Points", "What each option earns. They add up to a score.", "option"),
    "screen_out": Label("Options that end the study", ""),
    "Survey.text": Label("File of an introduction"),
    "Comprehension.text": Label("File of an introduction"),
    "scores": Label("Further scores", None, "score"),
    "secondary": Label("Secondary outcomes", "They are corrected as a family of their own.", "outcome"),
    "outcome": Label("Only these outcomes", "With none ticked, those of the plan."),
    "block": Label("Only these blocks", ""),
    "item": Label("Only these items", "", "item"),
    "Plan.codes": Label("Coding of free text", None, "code"),
    "changed_keys": Label("If an amendment corrects a key", ""),
    "alpha": Label("Significance level"),
    "Plan.labels": Label("Names in the report", "What the report calls an outcome, a factor or a level.", "name"),
    "original": Label("Replicates"),
    "min_duration_s": Label("Shortest duration in seconds"),
    "min_rt_ms": Label("Fastest answer in milliseconds"),
    "max_rt_ms": Label("Slowest answer in milliseconds"),
    "panel_use": Label("Use of panels", None, "rule"),
}
VALUES = {
    "between": "Each person gets one level (between participants)",
    "within": "Each person gets every level (within participants)",
    "changed_keys.rescore": "Score everyone by the corrected key",
    "changed_keys.keep": "Keep the marks that people got",
    "recruiter.open": "Anyone with the link",
    "recruiter.lab": "Shared computers in a lab",
    "recruiter.personal": "A personal link for each",
    "recruiter.sona": "SONA",
    "type.choice": "One of several options",
    "type.multiple": "Several options",
    "type.ranking": "Options in order",
    "type.likert": "A rating scale (Likert)",
    "type.slider": "A slider",
    "type.number": "A number",
    "type.text": "Free text",
    "type.agent": "One of the trial's two agents",
    "task.predict-action": "Predict the agent's move",
    "task.compare-agents": "Compare two agents",
    "task.match-map": "Say whether a map belongs to a clip",
    "task.name-object": "Name an object",
    "task.solve-puzzle": "Solve a chess puzzle",
    "task.rate-clip": "Rate the clip",
    "task.predict-outcome": "Say whether it will go wrong",
    "task.interrupt": "Take over before it goes wrong",
    "task.estimate-action": "Estimate the agent's continuous action",
    "task.play": "Play a game",
    "task.questions": "Only answer my questions",
    "select.decisive": "Just before a clear move",
    "select.random": "At random",
    "select.highlights": "Highlights, where the choice matters most",
    "select.junction": "Before a junction of the maze",
    "select.failures": "Before a failure, and like scenes that end well",
    "select.starts": "Starts of games, for people to play",
    "select.episode": "Whole games",
    "select.explicit": "Named by hand",
    "action.asked": "Let people ask “Why not?” of each action",
    "task.questions-on-pair": "Only answer my questions, about two agents",
    "when.after": "After a first answer, which they may then change",
    "when.with": "Together with the question",
    "when.asked": "When they press a button",
    "when.none": "Never: it is dealt unseen, as a control",
    "alternative.two-sided": "A difference either way",
    "alternative.greater": "The first is higher",
    "alternative.less": "The first is lower",
    "correct": "Accuracy",
    "rt_ms": "Response time",
    "first_correct": "Accuracy before the advice",
    "over_reliance": "Following wrong advice",
    "under_reliance": "Ignoring right advice",
    "rair": "Switching to right advice (RAIR)",
    "rsr": "Keeping a right answer against wrong advice (RSR)",
    "panel_requests": "Requests for the explanation",
    "pressed": "Taking over",
    "pressed_at": "Time of the press",
    "lead_ms": "Time from the press to the failure",
    "abs_error": "Error of the estimate",
    "value_loss": "Value loss",
    "duration_s": "Time for the whole study",
}
# What a button offers, where a value may also be written in another shape.
RESHAPING = {
    "ask.mapping": "Word it for each level",
    "ask.text": "Use one wording",
    "options.mapping": "Store other values than people read",
    "agents.mapping": "Give the agents labels",
    "smallest_effect.mapping": "Give one for each outcome",
    "answer.list": "Give several",
    "points.mapping": "Give the same for all items",
    "list": "Make it a plain list",
    "mapping": "Give it for each item",
    "group": "Use my own words",
    "switch": "Use the usual words",
    "text": "Give just one",
    "number": "Give just one",
}
# Keys that come out from behind the fold once they are written, since they change who gets what.
SHOWN_IN_USE = ("if", "advice", "split", "on_request", "none_of", "above", "below", "answered")
# A key that turns its whole group on and off, with the words for off.
SWITCHED_OFF = {"Advice.when": "This block has no advice"}
# What a part has in place of its block's value, once that is cleared.
CLEARED = {
    "condition": "Each person's own condition",
    "time_limit": "No time limit",
    "replays": "Any number of replays",
}
STEPS = {"comprehension": "Comprehension check"}
SOURCES = {"agent": "an agent's clips", "table": "my own files", "puzzles": "chess puzzles", "starts": "games to play"}


def label_of(node: Node) -> Label:
    exact, name = f"{node.key.owner}.{node.key.name}", node.key.name
    return COMMON.get(exact) or RARE.get(exact) or COMMON.get(name) or RARE.get(name) or Label(plain(name))


def rank(node: Node) -> int | None:
    """A key's place before the fold, or None behind it."""
    exact = f"{node.key.owner}.{node.key.name}"
    listed = exact if exact in COMMON or exact in RARE else node.key.name
    if listed in COMMON:
        return list(COMMON).index(listed)
    checked = node.key.name == "answer" and bool({"comprehension", "trials"} & {*node.path})
    checked |= node.key.name in SHOWN_IN_USE and node.written is not None
    checked |= node.key.name == "horizon" and node.group["select"].value == "failures"
    checked |= node.key.name == "on_request" and bool(node.group["explain"].value)
    checked |= exact == "Level.advice" and any(one.name == "advice" for one in node.top["flow"].walk())
    crossed = exact == "Factor.name" and len(node.top["conditions"].parts) > 1
    return len(COMMON) if checked or crossed or node.key.brought or (node.key.required and listed not in RARE) else None


def value_words(key: str, value: str) -> str:
    return VALUES.get(f"{key}.{value}") or VALUES.get(value) or plain(value)


def plain(name: str) -> str:
    return re.sub("^.", lambda first: first[0].upper(), name.replace("_", " "))
