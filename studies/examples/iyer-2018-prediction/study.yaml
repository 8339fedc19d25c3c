# Do people predict Ms. Pac-Man's turn better from screenshots or from object saliency maps? After Iyer et al. 2018.
slug: iyer-2018-prediction
title: Which way will Ms. Pac-Man go?

participants: 40

conditions:
  assign: between
  levels:
    screenshots: {layout: stills, mark_player: true}  # the maps mark her too
    saliency: {explain: object, style: grey, layout: stills}

clips:
  warmup: {agent: ms-pacman-objects, select: junction, count: 2, seconds: 5}
  main: {agent: ms-pacman-objects, select: junction, count: 10, seconds: 5}

flow:
  - consent: consent.md
  - page: instructions.md
  - {page: screenshots.md, only: [screenshots]}
  - {page: maps.md, only: [saliency]}
  - trials: {task: predict-action, clips: warmup, practice: true}
  - page: ready.md
  - trials: {task: predict-action, clips: main, reason: true}
  - survey: demographics
  - page: debrief.md

analysis:
  original: iyer-2018
  compare: [[saliency, screenshots]]
  tests:
    - {test: anova, by: item}
  smallest_effect: 0.10
