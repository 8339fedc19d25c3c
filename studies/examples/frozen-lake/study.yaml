# Does explained advice teach people to cross a slippery lake? They play alone, advised or with reasons, then unaided.
slug: frozen-lake
title: Can you cross the frozen lake?

participants: 180  # 60 a condition. `secondguess power study.yaml --sd 0.4` shows what that can detect.

conditions:
  assign: between
  levels:
    alone: {advice: none}
    advised:
    explained: {explain: goal-chances}

clips:
  # The agent's values are chances of the goal, so actions within one point of the best count as agreeing with it.
  warmup: {agent: frozen-lake, select: starts, count: 1, tie: 0.01}
  learning: {agent: frozen-lake, select: starts, count: 12, tie: 0.01}
  test: {agent: frozen-lake, select: starts, count: 12, tie: 0.01}

flow:
  - consent: consent.md
  - page: instructions.md
  - trials: {task: play, clips: warmup, moves: 50, condition: alone, practice: true, feedback: false}
  - {page: ready.md, only: [alone]}
  - {page: advice.md, only: [advised, explained]}
  - trials: {task: play, clips: learning, moves: 50, advice: {when: with}}
  - page: test.md
  - trials: {task: play, clips: test, moves: 50, condition: alone}
  - survey: demographics
  - page: debrief.md

analysis:
  block: test
  outcomes: [regret, score]
  compare: [[explained, advised], [advised, alone]]
  smallest_effect: 0.2  # twenty points in the chance of the goal
