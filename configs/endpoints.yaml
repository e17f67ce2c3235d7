# Named endpoints, for `agent0 eval --endpoint NAME`. A worker sends a key only to the URL beside its variable.
#
#   baseUrl      the URL before /chat/completions
#   keyVariable  the variable, in the environment or in .env, that holds the key
#   tokenField   max_tokens (default) or max_completion_tokens
#   timeout      the longest one call may take (default 30m)
openrouter:
  baseUrl: https://openrouter.ai/api/v1
  keyVariable: OPENROUTER_API_KEY
vllm:
  baseUrl: http://127.0.0.1:8000/v1
  keyVariable: VLLM_API_KEY
sglang:
  baseUrl: http://127.0.0.1:30000/v1
ollama:
  baseUrl: http://127.0.0.1:11434/v1
llama-cpp:
  baseUrl: http://127.0.0.1:8080/v1
