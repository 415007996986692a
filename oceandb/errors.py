"""Failures of the program around the API."""

from graph.errors import Unavailable


class StartupError(Unavailable):
    """Something that OceanDB needs could not be started. The message names the cure."""
