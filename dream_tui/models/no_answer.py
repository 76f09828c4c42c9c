"""The ways in which a question goes unanswered while the dream goes on, or ends in good order."""


class NoAnswer(Exception):
    """The message is a sentence for the user."""


class Halted(NoAnswer):
    """This run makes no more calls. What it has read is kept, and leaves the rest for the next dream."""


class Stopped(Halted):
    def __init__(self) -> None:
        super().__init__("The dream was stopped.")


class BudgetSpent(Halted):
    pass


class TooDear(BudgetSpent):
    """What is left of the budget does not cover this request, but may cover a shorter one."""


class LimitReached(Halted):
    """The provider takes no more calls until `resets`, in seconds since the epoch."""

    def __init__(self, message: str, resets: float) -> None:
        super().__init__(message)
        self.resets = resets


class Overflow(NoAnswer):
    """The request does not fit the model's context."""


class Refusal(NoAnswer):
    """The model, or a filter in front of it, will not answer this request."""
