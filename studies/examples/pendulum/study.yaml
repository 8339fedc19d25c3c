# Do bars of feature importance help people estimate a continuous action? Three groups: bars, a sham, or nothing.
slug: pendulum
title: Can you tell how the agent will push?

participants: 180  # 60 a condition. `secondguess power study.yaml` shows what that can detect.

conditions:
  assign: between
  levels:
    plain:
    bars: {explain: perturbation}
    sham: {explain: sham}

clips:
  # The pendulum is up within about three seconds, so a game has room for one clip or two.
  warmup: {agent: pendulum-steady, select: decisive, count: 8, seconds: 1.1}
  main: {agent: pendulum-steady, select: decisive, count: 30, seconds: 1.1}

flow:
  - consent: consent.md
  - page: instructions.md
  - trials: {task: estimate-action, clips: warmup, practice: true}
  - page: ready.md
  - trials: {task: estimate-action, clips: main, confidence: true, replays: 2}
  - survey: demographics
  - page: debrief.md

analysis:
  outcomes: [abs_error]
  compare: [[bars, plain], [bars, sham]]
  smallest_effect: 0.05  # a twentieth of the slider
