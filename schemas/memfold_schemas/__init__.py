"""What crosses a wire: events, notes, versions, runs and errors."""
