"""The command line. Numeric libraries are imported inside the commands that need them, so that help is quick."""
