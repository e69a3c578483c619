"""One module for each thing that an app or an operator can read."""
