"""The tokenizer, the embedder and the LLM."""
