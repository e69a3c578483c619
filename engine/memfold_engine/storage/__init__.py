"""SQL, which is the truth, and the index, which can be rebuilt from it."""
