"""Events from the files that people have, and back into files."""
