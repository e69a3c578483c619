"""What a process needs, whatever its job: logs, metrics and interpreter settings."""
