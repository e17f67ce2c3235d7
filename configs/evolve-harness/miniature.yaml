# Every stage of a search, in about 100 episodes. So few tasks can show only a very large gain.
domains:
  - { benchmark: documents, validation: 4, heldOut: 6 }
  - { benchmark: office, validation: 4, heldOut: 6 }
  - { benchmark: code-repair, validation: 4, heldOut: 6 }
budget:
  iterations: 2
  stepsPerIteration: 4
episode:
  steps: 12
  time: 20m
evolver:
  contextCharacters: 16000
repeats:
  confirmation: 1
finalists: 1
smokeTasks: 3
