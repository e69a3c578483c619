"""The parts of `memfold worker`: stream intake, the Celery app with its tasks and schedule, and the indexer."""
