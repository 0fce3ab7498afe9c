"""Excel workbooks."""

import io
import zipfile
from pathlib import Path

import pandas as pd

from workbench.io.files import read_bytes
from workbench.io.tables.header import MAX_TITLE_ROWS, HeaderScore


def _read_workbook(path: Path, score_header: HeaderScore) -> tuple[list[str], pd.DataFrame]:
    content = io.BytesIO(read_bytes(path))
    try:
        sheets = pd.read_excel(
            content, sheet_name=None, header=None, dtype=str, na_filter=False, engine="openpyxl"
        )
    except (zipfile.BadZipFile, KeyError) as error:
        raise ValueError(
            f"{path.name} is not an Excel workbook. Save it again as .xlsx."
        ) from error
    found = {
        name: max((score_header(row), -n) for n, row in enumerate(cells[:MAX_TITLE_ROWS].values))
        for name, cells in sheets.items()
        if len(cells)
    }
    if not found:
        raise ValueError(f"{path.name} is empty.")
    best = [name for name in found if found[name][0] == max(found.values())[0]]
    if len(best) > 1 and found[best[0]][0][0]:
        raise ValueError(
            f"{path.name} has tables on several sheets ({', '.join(map(repr, best))}). "
            "Keep one, or join them and pass the DataFrame."
        )
    cells, row = sheets[best[0]].fillna(""), -found[best[0]][1]
    return list(cells.iloc[row]), cells.set_axis(cells.index + 1)[row + 1 :]
