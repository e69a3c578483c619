"""From passages to the notes of a version. Pure: values in, values out."""
