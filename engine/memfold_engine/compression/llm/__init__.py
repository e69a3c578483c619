"""What the LLM is shown, and how far its replies are believed. Pure."""
