"""The Celery application. Only workers load it: the web process and participants need no broker."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "secondguess.settings")

app = Celery("secondguess", broker=settings.REDIS_URL, include=["studies.jobs.workers.celery_tasks"])
app.conf.update(
    task_acks_late=True,
    task_ignore_result=True,
    worker_prefetch_multiplier=1,
    # Below the visibility timeout, after which Redis would hand a running task to a second worker.
    task_soft_time_limit=3600,
    task_time_limit=3660,
    broker_transport_options={"visibility_timeout": 7200},
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_cancel_long_running_tasks_on_connection_loss=False,
)
