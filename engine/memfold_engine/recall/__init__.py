"""From stored notes and events to the text of a prompt. Pure: values in, values out."""
