"""The ways in which a task can fail to finish."""


class Overdue(Exception):
    """The deadline passed, and the task was killed."""


class Crashed(Exception):
    """The task's process died, or was killed for its memory."""
