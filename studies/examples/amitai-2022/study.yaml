# Can people tell driving styles apart better from disagreements than from highlights? After Amitai and Amir 2022.
slug: amitai-2022
title: How do these self-driving cars differ?

participants: 80

conditions:
  assign: between
  levels:
    highlights: {select: highlights}
    disagreements: {select: disagreements}

clips:
  summaries:
    agents: {fast: highway-fast, right: highway-right, left: highway-left}
    count: 3
    seconds: 4
    join: true
    summaries: 2  # of each pair, so six trials

flow:
  - consent: consent.md
  - page: instructions.md
  - {page: highlights.md, only: [highlights]}
  - {page: disagreements.md, only: [disagreements]}
  - trials:
      name: styles
      task: compare-agents
      clips: summaries
      ask: Which agent keeps more to the right lane, at the bottom of the picture?
      answer: {fast-vs-right: right, fast-vs-left: fast, right-vs-left: right}  # as measured. See NOTES.md
      player: free
      confidence: true
      questions:
        - name: faster
          type: agent
          ask: Which agent usually drives faster?
          answer: {fast-vs-right: fast, fast-vs-left: fast}  # the third pair drives alike, and is not scored
  - survey:
      title: Your view
      questions:
        - name: helpful
          type: likert
          ask: How far do you agree?
          statements:
            differences: The videos made the differences between the agents clear.
            enough: The videos showed me enough to answer.
        - {name: noticed, type: text, optional: true, ask: "What else did you notice about how the agents drive?"}
  - survey: demographics
  - page: debrief.md

analysis:
  outcomes: [correct, faster_correct]
  labels: {correct: accuracy on lanes, faster_correct: accuracy on speed}
  compare:
    - [disagreements, highlights]
