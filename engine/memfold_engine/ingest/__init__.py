"""The way in: from a request or a stream entry to stored events."""
