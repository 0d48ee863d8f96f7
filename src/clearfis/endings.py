"""What the ending of an output's name promises. A file is written in that format, or not at all."""

from pathlib import Path

from clearfis.errors import ClearfisError
from clearfis.files import PathLike

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zip")
TEXT_TABLES = {".csv": ",", ".tsv": "\t", ".tab": "\t"}
TYPED_TABLES = (".xlsx", ".parquet", ".pq")

# Any other ending, such as .txt, .tmp or .v2, promises nothing.
_OTHER_FORMATS = """
    xls xlsm xlsb xltx ods fods numbers psv feather arrow ipc orc avro arff dta sav zsav por sas7bdat xpt mat rds rda
    rdata h5 hdf hdf5 nc npy npz pkl pickle joblib db dbf sqlite sqlite3 duckdb sql json jsonl ndjson yaml yml toml xml
    html htm mht md tex rtf doc docx odt ppt pptx ipynb pdf ps eps svg png jpg jpeg gif bmp tif tiff webp fis fll fcl
    onnx pmml pt c h cpp py js m r tar tgz gzip zst zstd lz4 lzma br 7z rar
"""
_FORMATS = {*COMPRESSIONS, *TEXT_TABLES, *TYPED_TABLES, *(f".{name}" for name in _OTHER_FORMATS.split())}


def check_model_name(path: PathLike) -> None:
    if _format(path) not in ("", ".json"):
        raise _refusal(path, "A model is saved as .json. `clearfis export` writes the other formats.")


def check_page_name(path: PathLike) -> None:
    if _format(path) not in ("", ".html", ".htm"):
        raise _refusal(path, "A report is written as .html, which a browser can print to PDF.")


def table_format(path: PathLike) -> tuple[str, str]:
    """The ending of the table's format, and that of its compression or ""."""
    compression = _format(path) if _format(path) in COMPRESSIONS else ""
    ending = _format(Path(path).stem if compression else path) or ".csv"
    if ending not in TEXT_TABLES and (compression or ending not in TYPED_TABLES):
        raise _refusal(
            path, "A table is written as .xlsx, .parquet, .csv or .tsv, the last two also with .gz, .bz2, .xz or .zip."
        )
    return ending, compression


def _format(path: PathLike) -> str:
    ending = Path(path).suffix.lower()
    return ending if ending in _FORMATS else ""


def _refusal(path: PathLike, choices: str) -> ClearfisError:
    return ClearfisError(f"{path} cannot be written in the format that its name says. {choices}")
