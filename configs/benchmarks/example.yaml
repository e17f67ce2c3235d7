# A benchmark of one's own: `agent0 eval --benchmark example`. docs/own-data.md lists the keys.
data: example.csv
columns:
  question: exercise
prompt: |
  {question}

  Give three significant figures where the result is not exact, and put it in \boxed{}.
rule: math
tolerance:
  relative: 0.005
temperature: 0
