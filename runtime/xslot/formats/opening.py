"""Opens a data file, before its format is known."""

from xslot.errors import UnknownFormatError
from xslot.files.text import read_text
from xslot.formats.data_file import DataFile
from xslot.formats.paths import DataPath

_SAVE_AS_CSV = 'a workbook of this kind cannot be read. Save the sheet as .xlsx or "CSV UTF-8"'
_BINARY = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), _SAVE_AS_CSV),
    **dict.fromkeys((".parquet", ".arrow"), "a table of this kind cannot be read. Save it as JSON"),
    **dict.fromkeys((".pdf", ".doc", ".docx"), "it is a document, and not a table or text file"),
    ".spacy": "it is spaCy's binary format, which cannot be read. Export the spans as JSON lines",
    ".tar": "it is a tar archive. Unpack it first",
}


def unparsed_file(source: DataPath, encoding: str | None) -> DataFile:
    path, encodings = source.path, (source.encoding, encoding)
    for suffix in map(str.lower, path.suffixes[-2 if path.suffix in (".gz", ".xz") else -1 :]):
        if suffix in _BINARY:
            raise UnknownFormatError(f"{path}: {_BINARY[suffix]}.")
    lines, undecoded = read_text(path, *encodings)
    file = DataFile(path, lines, encodings, undecoded)
    if not file.head:
        raise UnknownFormatError(f"{path}: the file is empty.")
    if file.head[0].count("\0") > 2:
        raise UnknownFormatError(
            f"{path}: not a text file, or UTF-16 with no byte order mark. Use UTF-8."
        )
    return file
