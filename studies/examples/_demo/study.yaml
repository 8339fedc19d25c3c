# A short version of the predict-action template. Conditions vary within participants, so one visit shows both.
slug: demo
title: Can you tell what the agent will do?
participants: 1000
conditions:
  assign: within
  levels:
    plain:
    saliency: {explain: perturbation}
clips:
  warmup: {agent: breakout, select: decisive, count: 2, seconds: 3, replays: 5}
  main: {agent: breakout, select: decisive, count: 6, seconds: 3, replays: 10}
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
  smallest_effect: 0.10
