"""What `memfold worker` runs: stream intake, the Celery app with its tasks and schedule, and the indexer."""
