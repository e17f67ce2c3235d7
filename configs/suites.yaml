# Named groups of benchmarks, for `agent0 eval --suite NAME`. An average is the plain mean of its benchmarks' scores.
math-lite:
  benchmarks: [gsm8k, math]

# The Agent0 paper's tables. Its "MATH" is taken to be MATH-500: see docs/benchmarks.md.
agent0-math:
  benchmarks: &math [amc23, minerva, math500, gsm8k, olympiadbench, aime25, aime24]
  averages:
    math-average: *math

agent0-general:
  benchmarks: &general [supergpqa, mmlu-pro, bbeh]
  averages:
    general-average: *general

agent0-full:
  benchmarks: [amc23, minerva, math500, gsm8k, olympiadbench, aime25, aime24, supergpqa, mmlu-pro, bbeh]
  averages:
    math-average: *math
    general-average: *general
  # In the paper's "Overall", the seven maths benchmarks together count as one.
  overall: [math-average, supergpqa, mmlu-pro, bbeh]

# The bundled environments, which measure a harness as much as a model: see docs/environments.md.
agent0-harness:
  benchmarks: &environments [documents, office, code-repair]
  overall: *environments
