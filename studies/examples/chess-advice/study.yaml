# Does a saliency map help people follow good advice and refuse bad advice? Chess puzzles, after Puri et al. 2020.
slug: chess-advice
title: Find the best move

participants: 420

conditions:
  assign: between
  levels:
    alone: {advice: none}
    advised:
    explained: {explain: sarfa}
    # at-once: {explain: sarfa, advice: {when: with}}  # no first answer; see NOTES.md

clips:
  warmup: {puzzles: puzzles.csv, count: 4}
  main: {puzzles: puzzles.csv, skip: 4, count: 32}

flow:
  - consent: consent.md
  - survey:
      title: Your chess
      questions:
        - name: knows_rules
          ask: Do you know how all the chess pieces move?
          options: {"yes": "Yes", "no": "No"}
          screen_out: ["no"]
        - {name: chess_rating, type: number, min: 0, max: 3500, optional: true, ask: "Your rating, if you have one"}
  - page: instructions.md
  - {page: advice.md, only: [advised, explained]}
  - {page: maps.md, only: [explained]}
  - trials: {task: solve-puzzle, clips: warmup, practice: true, advice: {when: after, right: 0.75}}
  - page: ready.md
  - trials: {task: solve-puzzle, clips: main, time_limit: 120, advice: {when: after, right: 0.75}}
  - survey: demographics
  - page: debrief.md

analysis:
  outcomes: [correct, over_reliance]
  secondary: [under_reliance, rair, rsr]
  compare: [[explained, advised], [advised, alone]]
  smallest_effect: {correct: 0.10, over_reliance: 0.15}
