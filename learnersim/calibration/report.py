"""The sentences, formatted tables and files of a calibration."""

from base64 import b64encode
from pathlib import Path

import pandas as pd
from markupsafe import Markup

from learnersim.analysis.figures.style import save_figure
from learnersim.analysis.formatting import format_estimate, format_score
from learnersim.analysis.tables import find_numeric_columns, save_table
from learnersim.analysis.templating import TEMPLATES
from learnersim.calibration.figure import plot_calibration
from learnersim.calibration.result import TABLE_NAMES, Calibration
from learnersim.storage.atomic_write import write_atomically
from learnersim.storage.csv_writer import write_csv

_PIXELS_PER_INCH = 160  # on screen


def list_findings(calibration: Calibration) -> list[str]:
    """Return a sentence per parameter, per learner that does not beat its controls, and per comparison."""
    tables = ("parameters", "comparison", "differences")
    text = TEMPLATES.get_template("calibration.txt").render(
        {name: getattr(calibration, name).to_dict("records") for name in tables},
        unit=calibration.unit,
        child_count=calibration.scores["child"].nunique(),
        format_estimate=format_estimate,
    )
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip()]


def format_comparison(calibration: Calibration) -> pd.DataFrame:
    """Return the table `comparison` as text."""
    return pd.DataFrame(
        {
            "Learner": row["model"],
            "Held-out fit": format_estimate(row),
            "Scrambled": format_score(row["scrambled"]),
            "Untrained": format_score(row["untrained"]),
            "Verdict": row["verdict"],
        }
        for row in calibration.comparison.to_dict("records")
    )


def write_calibration(calibration: Calibration, directory: Path, corpus_name: str) -> None:
    """Write `report.html`, `figures/` and `tables/`."""
    for name in TABLE_NAMES:
        write_csv(getattr(calibration, name), directory / "tables" / f"{name}.csv")
    comparison = format_comparison(calibration)
    caption = f"{calibration.label}, cross-validated. Intervals are 95% t intervals over {calibration.unit}."
    caption += " Synthetic speech." * calibration.is_synthetic
    save_table(calibration.comparison, directory / "tables" / "comparison", caption, comparison)
    image = None
    if len(calibration.fit):
        figure = plot_calibration(calibration)
        png = b64encode(save_figure(figure, directory / "figures" / "fit")).decode()
        image = {"png": png, "width": round(figure.get_figwidth() * _PIXELS_PER_INCH), "file_name": "fit"}
    body = TEMPLATES.get_template("calibration.html").render(
        findings=list_findings(calibration),
        notes=calibration.notes,
        image=image,
        caption=caption,
        comparison=comparison,
        is_numeric=find_numeric_columns(comparison),
    )
    page = TEMPLATES.get_template("page.html").render(
        titles=[f"Calibration: {corpus_name}"],
        is_synthetic=calibration.is_synthetic,
        sections={"calibration": {"title": ""}},
        bodies={"calibration": Markup(body)},
    )
    write_atomically(directory / "report.html", page)
