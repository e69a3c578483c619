"""Words, sentences, passages and languages. Nothing here does I/O."""
