"""The small learned models that read statements and find the links between them. training/ makes their weights."""
