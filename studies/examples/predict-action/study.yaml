# Does a saliency map help people predict an agent's next move? Two groups, 40 moments of Breakout.
slug: predict-action
title: Can you tell what the agent will do?

participants: 120  # 60 a condition. `secondguess power study.yaml` shows what that can detect.

conditions:
  assign: between  # with `within`, everyone sees half of the moments under each level
  levels:
    plain:
    saliency: {explain: perturbation}

clips:
  warmup: {agent: breakout, select: decisive, count: 2, seconds: 4}
  main: {agent: breakout, select: decisive, count: 40, seconds: 4}

flow:
  - consent: consent.md
  - page: instructions.md
  - trials: {task: predict-action, clips: warmup, practice: true}
  - page: ready.md
  - trials: {task: predict-action, clips: main, confidence: true, replays: 1}
  - survey: demographics
  - page: debrief.md

analysis:
  compare: [[saliency, plain]]
  smallest_effect: 0.10  # ten points of accuracy
