"""English. `language.py` gathers these modules into one value."""
