"""The fixed columns of an export, as the codebook describes them. Factors, tasks and surveys add their own."""

COMMON = {
    "participant": "A random pseudonym.",
    "protocol": "The hash of the protocol that this person took part under.",
    "simulated": "1 if a program gave these answers. They are then no evidence about people.",
}

TRIALS = COMMON | {
    "condition": "The levels assigned for this trial, joined by +.",
    "shown": "The levels that the stimulus was drawn under. It differs from condition where a block overrides it.",
    "block": "The block of trials.",
    "task": "The task type.",
    "practice": "1 for practice, which the analysis leaves out.",
    "trial": "The trial's place among this person's trials, from 1.",
    "item": "The question, a row of the item table.",
    "flipped": "In a comparison, 1 if the second agent stood on the left.",
    "status": "answered, timeout (counted as wrong), playback_failure (no answer), or unfinished (the person left).",
    "response": "The answer given.",
    "answer_key": "The right answer, if there is one.",
    "correct": "1 if right and 0 if wrong. Empty without a right answer or after a playback failure.",
    "rating": "The rating, if the task has one.",
    "confidence": "From 1 (guessing) to 5 (certain).",
    "reason": "Free text. A ' is put before text that a spreadsheet would not keep as text.",
    "rt_ms": "Milliseconds from the first showing of the clip's last frame to the choice, by the browser's monotonic "
    "clock. If the trial was opened anew, the time up to then is by the server's clock, and short by about one round "
    "trip to the server. With `player: free` it counts from the start of the clip.",
    "server_ms": "Milliseconds by the server's clock alone, from when the person left the page before to "
    "storing this answer. It takes in loading and the clip.",
    "clip_viewings": "How often the clip began to play, as the server counted over all reloads, tabs and devices. "
    "A viewing that failed is not counted. 0 for pictures.",
    "watched": "The share of the clip that really played, from 0 to 1, on the page that played most of it.",
    "replays": "Viewings after the first, over all reloads, tabs and devices.",
    "reloads": "How often the page was opened anew during this trial. The clock and the count of viewings go on.",
    "stalls": "How often playback waited or had to be tried again.",
    "dropped_frames": "Frames that the browser did not show.",
    "hidden_ms": "Milliseconds for which the tab was hidden.",
    "display_width": "The stimulus's width on screen, in CSS pixels.",
    "display_height": "The stimulus's height on screen, in CSS pixels.",
    "panel_pauses": "How often the person paused a clip. Empty without `player: free`. The panel table has more.",
    "panel_scrubs": "How often they moved to another place in a clip. Empty without `player: free`.",
    "panel_slider_moves": "How often they moved a before-and-after slider. Empty if there was none.",
    "panel_enlargements": "How often they enlarged a panel.",
    "pasted": "1 if text was pasted.",
    "answered_at": "When the server stored the answer, in UTC.",
}

PARTICIPANTS = COMMON | {
    "condition": "The levels of the between factors, joined by +, or all.",
    "slot": "The place in the balancing sequence. A dropout's place is given out again.",
    "state": "active, dropped, completed, screened_out, failed_attention, failed_comprehension or withdrawn.",
    "late": "1 if the person finished after their time had run out.",
    "stages_done": "Pages, surveys and trials finished. For a dropout it says where they left.",
    "flags": "Any of paste, hidden_tab, too_fast and taken_over, joined by ;. A flag rejects nobody by itself.",
    "flag_reasons": "What raised the flags.",
    "attention_failed": "Failed attention checks.",
    "comprehension_failed": "Tries at comprehension checks that had a wrong answer.",
    "consent": "The SHA-256 of the consent text that was agreed to at started_at.",
    "started_at": "When the person agreed to take part, in UTC.",
    "finished_at": "When the person reached an ending, in UTC.",
    "duration_s": "Seconds from started_at to finished_at.",
}

ITEMS = {
    "item": "The question's name. Where another question has that name too, @ and its protocol's hash follow.",
    "protocol": "The hash of the first protocol that had it.",
    "clips": "Its clip set.",
    "answer_key": "The right answer, if there is one, in the last protocol that had this item.",
    "stability": "The share of replays from the same state in which the agent gave this answer again.",
    "agent": "The agent that played.",
    "seed": "The game's seed, for `secondguess explain`.",
    "start": "The first step shown.",
    "stop": "The first step not shown.",
    "thumbnail": "A picture of its last frame, relative to the export's folder.",
}

# Only studies that have variants, or groups of items, get these. So others may still call a factor so.
VARIANT = "Which of the item's stimuli under this condition was dealt. Empty where there is only one."
PART = (
    "The part of the trial that showed the panel, from 1. Later parts that stayed on it add to its row. Empty in a "
    "block without `parts`."
)
GROUP = "Its group, as the table of clips gives it."
# Follows the name of a column that was scored again by a corrected key. No name of a researcher's holds an @.
ORIGINAL = "@original"

OF_TRIAL = (*COMMON, "condition", "block", "practice", "trial", "item", "status")
PANELS = {
    **{name: TRIALS[name] for name in OF_TRIAL},
    "revealed": "1 if the panel was shown after the trial's last answer.",
    "place": "The panel's place on the page, from 1. Its counts and times cover all reloads, tabs and devices.",
    "side": "In a pair, 1 for the first agent and 2 for the second, wherever they stood, and 3 for a panel of both.",
    "heading": "The panel's heading, if it has one.",
    "kind": "video, image, slider, text or bars. A measure is empty where a panel does not have it.",
    "used": "1 if 90% of a video played, a slider was moved, or any other panel was in sight for a second.",
    "visible_ms": "Milliseconds for which half of the panel was in the window, or it filled half of the window.",
    "plays": "How often the video began to play or went on after a pause, the automatic start included.",
    "watched": TRIALS["watched"],
    "pauses": "Presses of Pause. The videos of one side have one player, and so the same counts.",
    "scrubs": "Moves to another place in the video. One drag, or one run of key presses, is one move.",
    "slider_moves": "Moves of the before-and-after slider, counted likewise.",
    "enlargements": "How often the panel was enlarged.",
    "enlarged_ms": "Milliseconds for which it was enlarged.",
}

RESERVED = frozenset({*TRIALS, *PARTICIPANTS, "panel_use"})
