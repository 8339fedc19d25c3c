# Do highlights, saliency or both show what an agent is after? The 2 by 2 of Huber et al. 2021, on Ms. Pac-Man.
# Read NOTES.md before you recruit: it counts what the summaries show, and only that is scored.
format: 2
slug: huber-2021
title: What are these Ms. Pac-Man players after?

participants: 264  # twice the paper's sample. NOTES.md has the power

conditions:
  - name: summary
    levels:
      random: {select: random}
      highlights: {select: highlights}
  - name: overlay
    levels:
      plain: {hide_score: true}
      saliency: {explain: perturbation, colour: "#40ff40", hide_score: true}  # blue is faint on this maze

clips:
  summaries:
    agents: {power-pill: ms-pacman-power-pill, regular: ms-pacman-regular, fear-ghosts: ms-pacman-fear-ghosts}
    count: 5
    seconds: 3
    importance: critic  # highlights are where an agent collects what it was trained for
    seed: 4  # NOTES.md has the counts for this seed, and says how it was chosen
    join: true
    variants: 10  # a person gets one. With fewer, the tests have little power
  example: {agent: ms-pacman-objects, count: 1, seconds: 3}  # for maps.md

flow:
  - consent: consent.md
  - page: instructions.md
  - {page: maps.md, only: [saliency]}
  - comprehension:
      text: instructions.md
      questions:
        - name: pill_effect
          ask: What happens when Ms. Pac-Man eats a power pill?
          options: [She loses a life, The ghosts turn blue and can be eaten, The game ends]
          answer: The ghosts turn blue and can be eaten
  - trials:
      name: retrospection
      clips: summaries
      player: free
      confidence: true
      repeat: true
      questions:
        - name: objects
          type: multiple
          max: 3
          ask: Which objects matter most to this agent's strategy? Choose up to three.
          options:
            pacman: Ms. Pac-Man herself
            pill: Normal pills
            power-pill: Power pills
            ghost: Ghosts
            blue-ghost: Blue ghosts
            cherry: Cherries
          points:  # those of the authors' points that the summaries bear out. Other objects are worth 0
            power-pill: {power-pill: 1, blue-ghost: -1, cherry: -1}
            regular: {blue-ghost: 1}
            fear-ghosts: {ghost: 0}  # its caution cannot be seen, so no choice gains or loses
        - {name: strategy, type: text, ask: Describe this agent's strategy in a sentence or two.}
  - page: pairs.md
  - trials:
      name: comparison
      task: compare-agents
      clips: summaries
      ask: Which agent would score more points over a whole game?
      answer:  # by their mean scores. The third pair is too close to tell, and is not marked
        power-pill-vs-regular: regular
        regular-vs-fear-ghosts: regular
      player: free
      confidence: true
      repeat: true
  - survey: demographics
  - page: debrief.md

analysis:
  original: huber-2021
  compare:
    - {levels: [highlights+plain, random+plain], outcome: objects_score_total, alternative: greater}
    - {levels: [highlights+saliency, random+saliency], outcome: objects_score_total, alternative: greater}
    - {levels: [random+saliency, random+plain], outcome: objects_score_total, alternative: greater}
    - {levels: [highlights+saliency, highlights+plain], outcome: objects_score_total, alternative: greater}
    - {levels: [highlights+plain, random+plain], outcome: correct, block: comparison, alternative: greater}
    - {levels: [highlights+saliency, random+saliency], outcome: correct, block: comparison, alternative: greater}
    - {levels: [random+saliency, random+plain], outcome: correct, block: comparison, alternative: greater}
    - {levels: [highlights+saliency, highlights+plain], outcome: correct, block: comparison, alternative: greater}
  labels: {objects_score_total: object score}
