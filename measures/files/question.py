"""What the readers raise where a file allows more than one reading."""

from collections.abc import Iterable

from measures.errors import FileError


class Question(FileError):
    """Only the user can say how to read this. `option` takes the answer, often from `choices`."""

    def __init__(self, message: str, option: str = "", choices: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.option = option
        self.choices = tuple(choices)

    def for_command(self) -> FileError:
        """The question as a command puts it, with the option that answers it."""
        return FileError(f"{self} Answer with --{self.option}." if self.choices else str(self))


def listing(names: Iterable[object], conjunction: str = "and", most: int = 8) -> str:
    """Names in quotes, for a sentence.

    >>> listing(["age", "x"], "or")
    "'age' or 'x'"
    """
    quoted = [f"'{str(name)[:60]}'" for name in names]
    if len(quoted) > most:
        quoted[most - 1 :] = [f"{len(quoted) - most + 1:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))
