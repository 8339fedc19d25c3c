# Do bars of feature importance help people predict a LunarLander agent? Three groups: bars, a sham, or nothing.
slug: lander
title: Can you tell what the lander will do?

participants: 180  # 60 a condition. `secondguess power study.yaml` shows what that can detect.

conditions:
  assign: between
  levels:
    plain:
    bars: {explain: perturbation}
    sham: {explain: sham}

clips:
  # The craft flies for about six seconds, so longer clips would need many more games.
  warmup: {agent: lunar-lander-steady, select: decisive, count: 4, seconds: 1.6, replays: 10}
  main: {agent: lunar-lander-steady, select: decisive, count: 40, seconds: 1.6, replays: 10}

flow:
  - consent: consent.md
  - page: instructions.md
  - trials: {task: predict-action, clips: warmup, practice: true}
  - page: ready.md
  - trials: {task: predict-action, clips: main, confidence: true, replays: 1}
  - survey: demographics
  - page: debrief.md

analysis:
  compare: [[bars, plain], [bars, sham]]
  smallest_effect: 0.10  # ten points of accuracy
