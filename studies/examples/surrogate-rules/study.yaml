# Do rules from a decision tree teach people more about an agent than saliency, a sham or nothing? Our own design.
slug: surrogate-rules
title: Learn how an agent plays

participants: 240  # 60 a condition

conditions:
  assign: between
  levels:
    plain:
    saliency: {explain: perturbation}
    surrogate: {explain: surrogate, predicts: move, leaves: 16, depth: 4}
    sham: {explain: sham}

clips:
  learn: {agent: breakout, select: decisive, count: 12, seconds: 4, split: [learn1, learn2]}
  test: {agent: breakout, select: decisive, count: 48, seconds: 4, split: [baseline, test1, test2]}

flow:
  - consent: consent.md
  - comprehension:
      title: What you will do
      text: instructions.md
      questions:
        - name: understood_task
          ask: What do we ask you to predict?
          options: {will: What the agent will do, should: What a perfect player should do, score: The final score}
          answer: will
  - trials: {name: baseline, task: predict-action, clips: test, condition: plain, confidence: true, replays: 1}
  - page: learn.md
  - {page: maps.md, only: [saliency, sham]}
  - {page: rules.md, only: [surrogate]}
  - trials: {name: learn1, task: predict-action, clips: learn, feedback: true}
  - page: test.md
  - trials: {name: test1, task: predict-action, clips: test, condition: plain, confidence: true, replays: 1}
  - page: again.md
  - trials: {name: learn2, task: predict-action, clips: learn, feedback: true}
  - page: test.md
  - trials: {name: test2, task: predict-action, clips: test, condition: plain, confidence: true, replays: 1}
  - survey:
      title: Your impression
      questions:
        - name: understanding
          type: likert
          ask: How far do you agree?
          statements:
            can_foresee: I can foresee what the agent will do.
            knows_cues: I know what the agent pays attention to.
            seems_random: The agent's moves seem random to me.
          reversed: [seems_random]
        - name: attentive
          ask: To show that you read each question, please choose "Often".
          options: [Never, Sometimes, Often]
          attention: Often
        - {name: strategy, type: text, ask: "In your own words, how does the agent decide where to move?"}
  - survey: demographics
  - page: debrief.md

analysis:
  block: [test1, test2]
  baseline: baseline
  curve: [baseline, test1, test2]
  compare: [[surrogate, plain], [saliency, plain], [saliency, sham], [surrogate, saliency]]
  exclude: {attention_failed: 1}
  smallest_effect: 0.10
