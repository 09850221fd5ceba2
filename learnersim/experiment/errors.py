"""The errors of a run directory, which the command line catches without loading pandas."""

from learnersim.core.errors import LearnersimError


class DirectoryInUseError(LearnersimError):
    """The directory holds other files, or belongs to another command."""


class RunCompleteError(DirectoryInUseError):
    """The directory holds the complete results of this command."""
