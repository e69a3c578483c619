"""The models that apps, the server and workers exchange: events, notes, versions, runs and errors."""
