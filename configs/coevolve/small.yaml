# LoRA on a pretrained model, for one GPU. Its rates are a starting point and have not been tuned.
model: Qwen/Qwen3-1.7B-Base
iterations: 3
poolSize: 1000
concurrency: 512
curriculum: { steps: 5, groups: 32, maxTokens: 1024, learningRate: 1.0e-5 }
executor: { steps: 15, groups: 32, groupSize: 8, maxTokens: 1024, learningRate: 1.0e-5 }
trainer:
  lora: { rank: 16, alpha: 32 }
  microBatchSize: 2
  maxModelLength: 8192
evaluation: { benchmark: math500 }
