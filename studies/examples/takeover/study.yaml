# Does a saliency map help people foresee a lost ball, and take over in time? Three groups: a map, a sham, or nothing.
slug: takeover
title: Would you take over in time?

participants: 450  # 150 a condition. `secondguess power study.yaml` shows what that can detect.

conditions:
  assign: between
  levels:
    plain:
    saliency: {explain: perturbation}
    sham: {explain: sham}

clips:
  # A weak agent, since a strong one loses its balls by chance. NOTES.md explains `horizon` and `stability`.
  warmup: {agent: breakout-20k, select: failures, count: 2, seconds: 2, horizon: 0.35, stability: 0.75}
  main: {agent: breakout-20k, select: failures, count: 24, seconds: 2, horizon: 0.35, stability: 0.75}

flow:
  - consent: consent.md
  - page: instructions.md
  - trials: {task: interrupt, clips: warmup, practice: true}
  - page: ready.md
  - trials: {task: interrupt, clips: main, confidence: true}
  - survey: demographics
  - page: debrief.md

analysis:
  compare: [[saliency, plain], [saliency, sham]]
  smallest_effect: 0.10  # ten points of accuracy
