"""Loads the agent that a job names."""

from functools import lru_cache

from django.conf import settings
from django.core.files.storage import default_storage

import agents
from studies.errors import StudyError
from studies.jobs.payloads import FrozenAgent
from studies.storage.files import agent_file, fetch, scratch


@lru_cache(maxsize=4)
def load_agent(frozen: FrozenAgent) -> agents.Agent:
    """The agent as it was when the protocol was frozen, whatever has been given its name since."""
    name, fingerprint = frozen.name, frozen.fingerprint
    if default_storage.exists(agent_file(fingerprint)):
        with scratch() as folder:
            agent = agents.load(fetch(agent_file(fingerprint), folder))
    else:
        agent = agents.load(name, settings.AGENTS_FOLDER)
    if agent.fingerprint != fingerprint:
        raise StudyError(f"this worker's agent {name!r} is not the one that the study was published with")
    return agent
