# Can people tell an overfit agent from a sound one, without and then with saliency? After Greydanus et al. 2018.
slug: greydanus-2018
title: Which game-playing agent would you rely on?

participants: 31  # as in the paper

conditions:
  assign: within
  order: fixed  # as in the paper. `counterbalanced` separates the effect of saliency from that of a second look.
  levels:
    video: {hide_score: true}
    saliency: {explain: perturbation, hide_score: true}

clips:
  games:
    agents: {overfit: breakout-overfit, control: breakout-control}
    select: episode
    seconds: 25
    matched: true  # both games have the same points, lost lives and pauses
    letters: true  # single clips say whether this is Agent A or Agent B
  example: {agent: breakout, select: random, count: 1, seconds: 4}  # for with-maps.md

flow:
  - consent: consent.md
  - page: instructions.md
  - rounds:
      - {page: without-maps.md, only: [video]}
      - {page: with-maps.md, only: [saliency]}
      - trials:
          name: robust
          task: compare-agents
          clips: games
          ask: Which agent's strategy is more robust?
          answer: control
          repeat: true
      - trials:
          name: cue
          task: name-object
          clips: games
          ask: What does this agent mainly use to decide its moves?
          options:
            ball: The ball
            paddle: The paddle
            bricks: The bricks
            hint-pixels: The marks near the top
            cant-tell: I can't tell
          answer: {overfit: hint-pixels}
          repeat: true
  - survey:
      title: In your own words
      questions:
        - {name: difference, type: text, ask: "How do the two agents differ, if at all?"}
        - {name: maps_changed, type: text, optional: true, ask: "Did the colour change your mind? How?"}
  - survey: demographics
  - page: debrief.md

analysis:
  original: greydanus-2018
  compare:
    - {levels: [saliency, video], block: robust, test: mcnemar}
    - {levels: [saliency, video], block: cue, item: overfit, response: hint-pixels, test: mcnemar}
  smallest_effect: 0.20
