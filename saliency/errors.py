class SaliencyError(ValueError):
    """An explanation cannot be used as asked. The message names the cause, for users."""


class AbsentMethod(SaliencyError):
    """This process lacks the plugin that a method comes from. Another may have it."""
