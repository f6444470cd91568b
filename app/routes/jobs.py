"""Watching and cancelling background work. Each kind of job is started by a route of its own."""

from fastapi import APIRouter

from lofar_curator.app.state import Shared
from lofar_curator.jobs import JobStatus

api = APIRouter(prefix="/jobs", tags=["jobs"])


@api.get("/{name}")
def job_status(state: Shared, name: str) -> JobStatus:
    """How far the job of this name has come."""
    return state.jobs.status(name)


@api.post("/{name}/cancel")
def cancel_job(state: Shared, name: str) -> JobStatus:
    """Ask the job to stop. It leaves nothing half-written."""
    state.jobs.cancel(name)
    return state.jobs.status(name)
