"""A pandas DataFrame as a user's table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pcfgrs.errors import InputError
from pcfgrs.formats.cells import text_of
from pcfgrs.formats.user_tables import UserTable, plain_name
from pcfgrs.formats.workbooks import UNSAVED

if TYPE_CHECKING:
    import pandas as pd

FROM_FILE = "pcfgrs"
"""The key in a DataFrame's ``attrs`` of what its file showed and its values no longer do.

``unsaved`` lists the columns that had formulas without values, ``respelt`` those with a number
that was shown otherwise than Python prints it, and the other keys are attributes of `UserTable`.
"""


class FrameTable(UserTable):
    """The columns of a DataFrame, each turned into text when it is first needed."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame, self.names = frame, list(frame.columns)
        self._from_file: dict[str, Any] = frame.attrs.get(FROM_FILE, {})
        self.quotes_words = self._from_file.get("quotes_words", False)
        self.is_header_sure = self._from_file.get("is_header_sure", True)
        self._cells: dict[int, list[str]] = {}

    def __len__(self) -> int:
        return len(self._frame)

    def cells(self, at: int) -> list[str]:
        if at not in self._cells:
            self._cells[at] = [text_of(value).strip() for value in self.values(at)]
        return self._cells[at]

    def values(self, at: int) -> list[Any]:
        column = self._frame.iloc[:, at]
        pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
        return [None if is_missing else value for value, is_missing in pairs]

    def check(self, at: int, as_text: bool) -> None:
        name, column = self.names[at], self._frame.iloc[:, at]
        # The user may have mended the column since it was read.
        if name in self._from_file.get("unsaved", ()) and column.isna().any():
            raise self.error(f"{self.title(at)} {UNSAVED}")
        is_respelt = as_text and name in self._from_file.get("respelt", ())
        if is_respelt and not all(isinstance(value, str | None) for value in self.values(at)):
            raise self.error(
                f"{self.title(at)} was read as numbers, which are not spelt as its file shows "
                f"them; read the file with read_stimuli(path, text={name!r})"
            )

    def error(self, problem: str, row: int | None = None) -> InputError:
        return InputError(problem if row is None else f"row {self._frame.index[row]}: {problem}")

    def doubt_about(self, at: int) -> InputError | None:
        if self._from_file or plain_name(self.names[at]) not in ("word", "token"):
            return None
        if not self._frame.iloc[:, at].isna().any():
            return None
        return InputError(
            "some words are missing values, and count as empty; pandas reads words such as NA and "
            "null that way unless it is given keep_default_na=False"
        )
