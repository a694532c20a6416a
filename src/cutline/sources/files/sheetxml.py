"""Reading from a sheet's XML what calamine omits: its size, errors, formulas and padded ids."""

import re
import zipfile
from xml.etree import ElementTree

import polars as pl

from cutline.core.messages.errors import InputError
from cutline.sources.files.parts import File

MOST_UNPACKED = 1_000_000_000
MOST_CELLS = 50_000_000
_STYLES = "xl/styles.xml"


def check_archive(file: File) -> None:
    """Refuse an archive that is no workbook, or would fill the memory, before it is unpacked."""
    with zipfile.ZipFile(file.path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise InputError(
                f"{file.name} is a zip archive, not a workbook. Unpack it, or save it as .xlsx."
            )
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
            raise InputError(
                f"{file.name} unpacks to more than {MOST_UNPACKED // 10**6:,} MB. "
                "Save the sheet as CSV."
            )


class SheetXml:
    """The text of a sheet that does not span too many cells. Cells are keyed by (row, column)."""

    def __init__(self, file: File, sheet: str) -> None:
        with zipfile.ZipFile(file.path) as archive:
            book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
            links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
            entry = {node.get("name"): node for node in book.iterfind(".//{*}sheet")}[sheet]
            link = {key.rpartition("}")[2]: value for key, value in entry.items()}["id"]
            target = {node.get("Id"): node.attrib["Target"] for node in links}[link]
            xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}").decode()
            styles = archive.read(_STYLES) if _STYLES in archive.namelist() else "<none/>"
        self._styles = ElementTree.fromstring(styles)
        # XlsxWriter gives each formula the value 0, and leaves this for Excel.
        self._is_stale = book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        self._xml = pl.Series([xml]).str.replace_many(["<x:", "</x:"], ["<", "</"])
        used = self._xml.str.extract_all(r'<c r="[A-Z]+[0-9]+"(?:[^>]*[^/>])?>').item()
        letters = used.str.extract(r"[A-Z]+", 0).unique()
        rows = used.str.extract(r"[0-9]+", 0).cast(pl.Float64).max() or 0
        if rows * (max(map(_column, letters), default=0) + 1) > MOST_CELLS:
            raise InputError(
                f"A sheet of {file.name} spans more than {MOST_CELLS:,} cells. "
                "Clear any stray cells far from the table, or save the sheet as CSV."
            )

    def shown(self) -> dict[tuple[int, int], str]:
        """Return the errors, such as #N/A, and the ids that a format pads, such as 00123."""
        cells = self._values(r'<c [^>]*t="e"')
        for at, code in enumerate(self._formats()):
            if re.fullmatch(r"0[0-]*0", code):
                whole = self._values(rf'<c [^>]*s="{at}"', r't="[^n]|<v>\d*[^\d<]|^[^v]*$')
                cells |= {cell: _padded(digits, code) for cell, digits in whole.items()}
        return cells

    def percentages(self) -> set[tuple[int, int]]:
        """Return the cells that are shown as percentages."""
        styles = [at for at, code in enumerate(self._formats()) if "%" in code]
        return {cell for at in styles for cell in self._values(rf'<c [^>]*s="{at}"')}

    def _formats(self) -> list[str]:
        """Return the number format of each style. Of the built-in ones, only percentages matter."""
        own = self._styles.iterfind("*/{*}numFmt")
        codes = {"9": "0%", "10": "0.00%"} | {f.get("numFmtId"): f.get("formatCode") for f in own}
        styles = self._styles.iterfind("{*}cellXfs/{*}xf")
        return [re.sub(r'[\\"]', "", codes.get(style.get("numFmtId")) or "") for style in styles]

    def uncalculated(self) -> list[tuple[int, int]]:
        """Return the formulas that no spreadsheet has worked out."""
        done = r"<v>(?:[^0<]|0[^<])" if self._is_stale else r'<v>[^<]|t="str"'
        return list(self._values(r"<f[ >/]", done))

    def _values(self, mark: str, unless: str = r"^$") -> dict[tuple[int, int], str]:
        if not self._xml.str.contains(mark).item():
            return {}
        cells = self._xml.str.extract_all(r"(?s)<c [^>]*[^/>]>.*?</c>").item()
        cells = cells.filter(cells.str.contains(mark) & ~cells.str.contains(unless))
        fields = cells.str.extract_groups(
            r'(?s) r="([A-Z]+)(\d+)"(?:.*<v>([^<]*))?'
        ).struct.unnest()
        return {(int(row) - 1, _column(at)): value or "" for at, row, value in fields.rows() if row}


def _padded(digits: str, code: str) -> str:
    digits = digits.zfill(code.count("0"))
    return code.replace("0", "{}").format(*digits) if len(digits) == code.count("0") else digits


def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(letters))) - 1
