# Any endpoint, and no trainer: no weights change. The frontier's tasks and trajectories are exported as training data.
trainer: null
iterations: 1
poolSize: 200
difficultyTasks: 0
concurrency: 32
curriculum: { maxTokens: 2048 }
evaluation: { benchmark: gsm8k, limit: 100 }
