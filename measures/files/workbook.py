"""The sheets of an xlsx workbook as comma-separated text, so that one reader serves both."""

from __future__ import annotations

import csv
import io
import warnings
import zipfile

from measures.errors import FileError
from measures.files.limits import MAX_UNPACKED_BYTES, TOO_LARGE, check_size


def sheets_as_text(data: bytes) -> dict[str, bytes]:
    """Each visible sheet by name. The stated sizes are checked before anything is unpacked."""
    try:
        # zipfile unpacks no more of a member than its stated size.
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        if unpacked > MAX_UNPACKED_BYTES:
            raise FileError(
                f"A workbook may unpack to {MAX_UNPACKED_BYTES // 10**6} MB, and this one would "
                f"take {unpacked / 1e6:,.0f} MB. Save the sheet as CSV."
            )
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            return _read(data)
    except FileError:
        raise
    except Exception as error:  # openpyxl lets any error of its zip and XML parsers through
        raise FileError(
            "This is not a readable xlsx workbook. Save it again as xlsx or CSV."
        ) from error


def _read(data: bytes) -> dict[str, bytes]:
    import openpyxl

    texts, size = {}, 0
    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # some programs state them wrongly
        text = io.StringIO()
        writer = csv.writer(text, lineterminator="\n")
        for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
            values = [" ".join(cell.split()) if isinstance(cell, str) else cell for cell in row]
            check_size(number, len(values))
            # One long text can be shared by any number of cells.
            if (size := size + writer.writerow(values)) > MAX_UNPACKED_BYTES:
                raise FileError(TOO_LARGE)
        texts[sheet.title] = text.getvalue().encode()
    return texts
