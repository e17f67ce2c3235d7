# US dollars for a million tokens, by model name; a dated snapshot (NAME-2024-07-18) takes NAME's price unless it is listed.
# These are OpenAI's list prices. Check them against your bill, and add your own models: any other price is unknown.
gpt-4o-mini: { input: 0.15, cachedInput: 0.075, output: 0.6 }
gpt-4o: { input: 2.5, cachedInput: 1.25, output: 10 }
gpt-4o-2024-05-13: { input: 5, output: 15 }
gpt-4.1: { input: 2, cachedInput: 0.5, output: 8 }
gpt-4.1-mini: { input: 0.4, cachedInput: 0.1, output: 1.6 }
gpt-4.1-nano: { input: 0.1, cachedInput: 0.025, output: 0.4 }
gpt-5: { input: 1.25, cachedInput: 0.125, output: 10 }
gpt-5-mini: { input: 0.25, cachedInput: 0.025, output: 2 }
gpt-5-nano: { input: 0.05, cachedInput: 0.005, output: 0.4 }
o3: { input: 2, cachedInput: 0.5, output: 8 }
o3-mini: { input: 1.1, cachedInput: 0.55, output: 4.4 }
o4-mini: { input: 1.1, cachedInput: 0.275, output: 4.4 }
