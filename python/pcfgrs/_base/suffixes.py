"""The suffixes by which a file's name promises a format."""

from __future__ import annotations

PICTURES = (".png", ".svg", ".pdf", ".eps", ".jpg", ".jpeg", ".tif", ".tiff")
SAVED = ".pcfgrs"
CONLLU = (".conllu", ".conll")
"""Under these names, trees are written as CoNLL-U."""
TABLES = (".csv", ".xlsx", ".parquet")
"""These promise a table. Under any other name, a table is written with tabs."""

PROMISING = frozenset(
    (
        *PICTURES,
        SAVED,
        # Formats that some of our writers write.
        *TABLES,
        *(".tex", ".export", ".conllu", ".npz"),
        # Tables and data.
        *(".feather", ".arrow", ".orc", ".xls", ".xlsm", ".xlsb", ".ods", ".sqlite"),
        *(".rds", ".rda", ".rdata", ".sav", ".dta", ".mat", ".h5", ".hdf5", ".npy", ".db"),
        *(".json", ".jsonl", ".ndjson", ".yaml", ".yml", ".xml", ".conllx"),
        *(".pkl", ".pickle", ".joblib"),
        # Documents and pictures.
        *(".html", ".htm", ".doc", ".docx", ".odt", ".rtf", ".ps", ".gif", ".webp", ".bmp"),
        # Archives, and compression other than gzip.
        *(".zip", ".tar", ".tgz", ".7z", ".bz2", ".xz", ".zst", ".lz4"),
    )
)
"""Each of these names one format. Only a writer of that format may use it."""

TREES = (".mrg", ".ptb", ".dbr", ".discbracket")
"""These are the usual names of files of bracketed trees."""

TEXT = frozenset((*TREES, ".txt", ".tsv", ".tab", ".pcfg", ".cfg"))
"""These promise text of some sort, so they suit any writer of text and no binary format."""
