"""`stepsight serve-model`: the models behind OpenAI's chat completions protocol."""
