"""What is stored. Each model's `objects` says who may see or change it."""

from models_app.models.access import Caller, Role
from models_app.models.datasets import Dataset
from models_app.models.jobs import Job
from models_app.models.saved import AliasMove, SavedModel, ShareLink, Version
from models_app.models.teams import Invitation, Membership, Token, Workspace

__all__ = [
    "AliasMove",
    "Caller",
    "Dataset",
    "Invitation",
    "Job",
    "Membership",
    "Role",
    "SavedModel",
    "ShareLink",
    "Token",
    "Version",
    "Workspace",
]
