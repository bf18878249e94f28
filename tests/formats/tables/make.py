"""Save one small table with R, LibreOffice and pandas, as the files beside this script.

Run: python tests/formats/tables/make.py    (it needs Rscript and soffice; the tests need neither)
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

import openpyxl
import pandas as pd

HERE = Path(__file__).parent
HEADER = ["item", "region", "text", "rt"]
ROWS = [
    [1, 1, "When he left, she", 300.5],
    [1, 2, None, None],
    [1, 3, 'said "no" twice.', 410],
    [2, 1, "The café's", 298.25],
    [2, 2, "null", 1000],
    [2, 3, '"', 350],
]
R = r"""
d <- read.csv("pandas.csv", na.strings = "", encoding = "UTF-8")[-1]
write.csv(d, "r.csv")
write.csv2(d, "r-csv2.csv")
write.table(d, "r-table.txt")
write.table(d, "r-table.tsv", sep = "\t")
write.table(d, "r-bare.tsv", sep = "\t", quote = FALSE, na = "")
"""
# The options of LibreOffice's text filter: delimiter, quote, encoding, and whether to quote all.
CALC = {
    "calc.xlsx": "xlsx",
    "calc.csv": "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false",
    "calc-quoted.csv": "csv:Text - txt - csv (StarCalc):59,34,76,1,,0,true",
    "calc-unicode.txt": "txt:Text - txt - csv (StarCalc):9,34,65535,1,,0,false",
}

frame = pd.DataFrame(ROWS, columns=HEADER)
frame.to_csv(HERE / "pandas.csv")
frame.to_csv(HERE / "pandas.tsv", sep="\t", index=False)
frame.to_csv(HERE / "pandas-semicolons.csv", sep=";", decimal=",", encoding="utf-8-sig")
subprocess.run(["Rscript", "--encoding=UTF-8", "-"], input=R.encode(), cwd=HERE, check=True)

book = openpyxl.Workbook()
for row in [["Items of the pilot"], [], HEADER, *ROWS]:
    book.active.append(row)
book.active["C4"], book.active["C5"] = '="When he " & "left, she"', '=""'
with tempfile.TemporaryDirectory() as folder:
    book.save(source := Path(folder, "source.xlsx"))
    for name, target in CALC.items():
        command = ["soffice", "--headless", "--convert-to", target, "--outdir", "saved", source]
        subprocess.run(command, cwd=folder, check=True)
        shutil.move(Path(folder, "saved", "source").with_suffix(Path(name).suffix), HERE / name)
