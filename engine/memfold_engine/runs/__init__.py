"""Making a user's next version."""
