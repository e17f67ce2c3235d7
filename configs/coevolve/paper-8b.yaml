extends: paper
model: Qwen/Qwen3-8B-Base
