"""Delimited text as spreadsheets, apps and people write it."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Iterator

from wrist_intention.recordings.sources import Unreadable

DELIMITERS = ("\t", ";", ",", "|", " ")
MAX_LINE = 2**17

_GROUPED = {
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_PLAIN = {
    ".": str.maketrans("−", "-", ",' ’"),
    ",": str.maketrans("−,", "-.", ".' ’"),
}


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    """Yield the cells of each line. A stray quote spoils its own line and no other."""
    for line in lines:
        if delimiter == " " and '"' not in line:
            yield line.split()
        elif '"' in line:
            yield next(csv.reader([line.rstrip()], delimiter=delimiter, skipinitialspace=True), [])
        else:
            yield line.rstrip("\n").split(delimiter)


def check_text(name: object, head: str) -> None:
    if head.startswith("PK\3\4") or head.startswith("\ufffd\ufffd\x11"):
        raise Unreadable(f"{name} is a workbook or a zip archive: unpack it, or save it as CSV UTF-8.")
    if "\0" in head[:256]:
        raise Unreadable(f"{name} is UTF-16, or is not text: save it as CSV UTF-8.")
    if not head.strip():
        raise Unreadable(f"{name} is empty: export it again.")


def decimal_mark(cells: Iterable[str], usual: str = ".") -> str:
    """Return "." or ",": the mark that some cell proves, or else the usual one."""
    other = "," if usual == "." else "."
    proved = any(other in cell and is_number(cell) and not _GROUPED[usual].fullmatch(cell.strip()) for cell in cells)
    return other if proved else usual


def plain_number(cell: str, mark: str) -> str:
    """Rewrite 1.234,5 or 1,234.5 for `float`. A mark that groups no thousands is taken as a decimal one."""
    cell, other = unicodedata.normalize("NFKC", cell), "," if mark == "." else "."
    if other in cell and not _GROUPED[mark].fullmatch(cell.strip()):
        mark = other
    return cell.translate(_PLAIN[mark])


def is_number(cell: str) -> bool:
    try:
        float(plain_number(cell, "."))
    except ValueError:
        return False
    return True
