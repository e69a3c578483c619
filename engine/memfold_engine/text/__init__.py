"""Words, sentences and passages. Pure."""
