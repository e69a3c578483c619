"""Notes as the text of a prompt, and that text read back. Pure: values in, values out."""
