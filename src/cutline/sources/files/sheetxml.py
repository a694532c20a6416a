"""The two things about a sheet that the Excel reader does not tell: its size, and its errors."""

import re
import zipfile
from xml.etree import ElementTree

import polars as pl

from cutline.core.errors import InputError
from cutline.sources.files.parts import File

MOST_UNPACKED = 1_000_000_000
MOST_CELLS = 50_000_000

_ERROR = re.compile(
    r'<c (?=[^>]*\bt="e")[^>]*\br="([A-Z]+)(\d+)"[^>]*>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>([^<]*)'
)


def check_unpacked_size(file: File) -> None:
    """Refuse a workbook that would fill the memory, before any of it is unpacked."""
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED:
            raise InputError(
                f"{file.name} unpacks to more than {MOST_UNPACKED // 10**6:,} MB. "
                "Save the sheet as CSV."
            )


def inspect_sheet(file: File, sheet: str) -> dict[tuple[int, int], str]:
    """Refuse a sheet that spans too many cells. Return errors such as #N/A by (row, column)."""
    xml = _sheet_xml(file, sheet)
    used = pl.Series([xml]).str.extract_all(r'<c r="[A-Z]+[0-9]+"(?:[^>]*[^/>])?>').item()
    letters = used.str.extract(r'"([A-Z]+)').unique()
    rows = used.str.extract(r"([0-9]+)").cast(pl.Float64).max() or 0
    if rows * (max(map(_column, letters), default=0) + 1) > MOST_CELLS:
        raise InputError(
            f"A sheet of {file.name} spans more than {MOST_CELLS:,} cells. "
            "Clear any stray cells far from the table, or save the sheet as CSV."
        )
    errors = _ERROR.findall(xml) if 't="e"' in xml else []
    return {(int(row) - 1, _column(column)): text for column, row, text in errors}


def _sheet_xml(file: File, sheet: str) -> str:
    with zipfile.ZipFile(file.path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        entry = {node.get("name"): node for node in book.iterfind(".//{*}sheet")}[sheet]
        link = {key.rpartition("}")[2]: value for key, value in entry.items()}["id"]
        target = {node.get("Id"): node.attrib["Target"] for node in links}[link]
        return archive.read(target[1:] if target.startswith("/") else f"xl/{target}").decode()


def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**at for at, letter in enumerate(reversed(letters))) - 1
