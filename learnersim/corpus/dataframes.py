"""DataFrames as input: they pass through the CSV readers, so both routes give the same result."""

lazy import pandas as pd

from learnersim.core.csv_reader import escape_formula


def _escape_column(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.convert_dtypes()  # restores integers beside missing values, so child 7 is not "7.0"
    escaped = {value: escape_formula(str(value)) for value in column.dropna().unique()}
    return column.astype(object).map(escaped)


def format_csv(table: pd.DataFrame) -> str:
    """Return `table` as CSV text, with its named index levels as columns."""
    levels = [name for name in table.index.names if name is not None and name not in table.columns]
    table = (table.reset_index(levels) if levels else table).reset_index(drop=True)
    columns = [_escape_column(column) for _, column in table.items()]
    return str(pd.concat(columns, axis=1).to_csv(index=False, lineterminator="\n")) if columns else ""
