# Named groups of benchmarks, for `agent0 eval --suite NAME`.
math-lite:
  benchmarks: [gsm8k, math]
