# Evo-Bench's budgets and about its numbers of tasks, on this project's own environments.
# docs/harness-search.md lists every key.
domains:
  - { benchmark: documents, validation: 54, heldOut: 150 }
  - { benchmark: office, validation: 53, heldOut: 149 }
  - { benchmark: code-repair, validation: 53, heldOut: 149 }
budget:
  iterations: 20
  steps: 1000
  time: 48h
