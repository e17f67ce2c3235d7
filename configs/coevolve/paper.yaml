# The Agent0 paper's settings for Qwen3-4B, with all weights trained. It has never been run: see docs/coevolution.md.
model: Qwen/Qwen3-4B-Base
iterations: 3
votes: 10
poolSize: 8000
maxToolCalls: 4
concurrency: 2048
curriculum: { steps: 5, groups: 128, groupSize: 4, maxTokens: 4096, learningRate: 1.0e-6, klWeight: 0.01 }
executor: { steps: 40, groups: 128, groupSize: 16, maxTokens: 2048, learningRate: 1.0e-6, klWeight: 0.01 }
trainer: { lora: null, processes: 8, replicas: 8, maxModelLength: 16384 }
evaluation: { suite: agent0-full }
