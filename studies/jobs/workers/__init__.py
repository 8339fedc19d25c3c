"""The two ways to work the queue off: child processes, or Celery workers."""
