"""What the caller can say about a table, and the error that asks them to."""

from dataclasses import dataclass, replace
from typing import Literal, Self


@dataclass(frozen=True)
class TableOptions:
    """Each is None unless the caller gave it."""

    header: bool | None = None
    row_labels: bool | None = None
    decimal: Literal["point", "comma"] | None = None
    missing: Literal["nan", "skip"] | None = None

    def given(self) -> dict[str, bool | str]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def adding(self, other: Self) -> Self | None:
        """Both sets of options, or None if `other` adds nothing or contradicts these."""
        both = replace(other, **self.given())  # type: ignore[arg-type]
        return both if both != self and other.given().items() <= both.given().items() else None

    def __str__(self) -> str:
        """As on the command line."""
        words = []
        for name, value in self.given().items():
            flag = name.replace("_", "-")
            words.append(f"--{flag}" if value is True else f"--no-{flag}" if value is False else f"--{flag} {value}")
        return " ".join(words)


class NeedsOptionError(ValueError):
    """A table that an option may make readable. `remedies` has the options by when to use them."""

    def __init__(self, cause: str, remedies: dict[str, TableOptions]) -> None:
        super().__init__(cause)
        self.remedies = remedies
