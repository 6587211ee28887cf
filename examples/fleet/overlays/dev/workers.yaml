llm_model: claude-haiku-4-5
inactivity_timeout: 600
