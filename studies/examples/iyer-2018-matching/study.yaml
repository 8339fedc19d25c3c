# Can people tell whether object saliency maps belong to a clip of Ms. Pac-Man? After Iyer et al. 2018.
slug: iyer-2018-matching
title: Do these pictures belong to this clip?

participants: 40

conditions:
  levels:
    object: {explain: object, style: grey}

clips:
  warmup: {agent: ms-pacman-objects, select: junction, count: 2, seconds: 5}
  main: {agent: ms-pacman-objects, select: junction, count: 20, seconds: 5}

flow:
  - consent: consent.md
  - page: instructions.md
  - trials: {task: match-map, clips: warmup, practice: true}
  - page: ready.md
  - trials: {task: match-map, clips: main, reason: true}
  - survey: demographics
  - page: debrief.md

analysis:
  original: iyer-2018
  tests: [chance, halves, roc]
  smallest_effect: 0.10
