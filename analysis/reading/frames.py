"""A pandas DataFrame as a table. It goes the way of a file, so that both give the same result."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from analysis.data.dataset import Dataset
from analysis.errors import AnalysisError
from analysis.plan.request import AnalysisRequest, split_pair
from analysis.reading.table import read_table

TITLE = "DataFrame"


def read_frame(frame: pd.DataFrame, request: AnalysisRequest) -> Dataset:
    if frame.columns.nlevels > 1:
        raise AnalysisError("the DataFrame's columns have several levels. Give each column one name.")
    table = frame.reset_index([name for name in frame.index.names if name is not None and name not in frame] or [])
    table = table.rename(columns=str)
    categorical = table.select_dtypes("category")
    if request.response is None and not request.order:
        wide = [name for text in request.compare for name in split_pair(text)[0]] * (not request.condition)
        for name in categorical.columns.intersection([*request.outcome, *request.secondary, request.against, *wide]):
            if (answers := table[name].cat).ordered and pd.api.types.is_string_dtype(answers.categories):
                table[name] = (answers.codes + 1).where(answers.codes >= 0)
    request = replace(request, categorical=(*request.categorical, *categorical.columns.intersection(request.covariate)))

    row_names = pd.Series(frame.index.to_flat_index(), pd.RangeIndex(len(frame)) + 2)  # The header is line 1.
    with TemporaryDirectory() as folder:
        path = Path(folder) / TITLE
        table.replace(r"[\r\n]+", " ", regex=True).rename(columns=lambda name: " ".join(name.split())).to_csv(
            path, index=False
        )
        return read_table(path, replace(request, decimal=request.decimal or "."), row_names)
