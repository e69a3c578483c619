"""The OpenAI-compatible proxy, which adds a user's memory to a chat and records what is said."""
