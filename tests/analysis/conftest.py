"""Runs with scores specified by the test, and one small simulated run."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import learnersim as ls
from learnersim.experiment.predictions import PredictionSeries
from learnersim.experiment.run import TABLES, Run

CURVE_DEFAULTS = {
    "child": "Ann",
    "model": "hmm",
    "condition": "",
    "seed": 0,
    "language": "eng",
    "tagset": "mor",
    "budget": 100,
    "categories": 45,
    "tags": "twelve",
    "metric": "v_measure",
    "category": "",
    "scrambled": np.nan,
    "untrained": np.nan,
    "tokens": (100, 1_000, 10_000),
    "ages": (12, 18, 24),
}


def build_curve_rows(curve):
    """`curve["values"]` has one entry per checkpoint, with None where there is no score."""
    curve = CURVE_DEFAULTS | curve
    if curve["model"].startswith("batch-"):
        curve |= {"kind": "batch", "twin": "", "budget": None}
    else:
        curve = {"kind": "online", "twin": f"batch-{curve['model']}"} | curve
    points = zip(curve.pop("tokens"), curve.pop("ages"), curve.pop("values"), strict=True)
    return [
        curve
        | {"checkpoint": index, "utterances": tokens, "tokens": tokens, "age_months": age, "value": value}
        for index, (tokens, age, value) in enumerate(points)
        if value is not None
    ]


def build_table(name, rows=()):
    return pd.DataFrame(rows, columns=list(TABLES[name])).astype(TABLES[name])


def build_sample(name):
    return SimpleNamespace(
        fingerprint=name, vocabulary=[name], token_indices=np.zeros(1), lengths=np.ones(1), gold={}
    )


def build_run(*curves, utterances=None, **scenario):
    """`utterances` names the held-out sample of each condition that has a different one."""
    table = build_table("trajectory", [row for curve in curves for row in build_curve_rows(curve)])
    conditions = {
        label: dict(part.split("=") for part in label.split(", ") if part) for label in table["condition"]
    }
    models = {
        row.model: {"name": row.model, "kind": row.kind, "twin": row.twin, "params": {}}
        for row in table.itertuples()
    }
    empty_fields = {
        "tags": "",
        "checkpoints": [],
        "labels": np.empty(0),
        "names": None,
        "named": False,
        "seed_words": [],
    }
    tracks = [
        PredictionSeries(
            **key,
            sample=build_sample(key["child"] + (utterances or {}).get(key["condition"], "")),
            **empty_fields,
        )
        for key in table[["child", "model", "kind", "condition", "seed"]].drop_duplicates().to_dict("records")
    ]
    manifest = {
        "scenario": scenario,
        "varied": list(next(iter(conditions.values()))),
        "conditions": conditions,
        "models": dict.fromkeys(conditions, models),
        "corpus": {"synthetic": False, "summary": {"unit": "word"}},
        "children": dict.fromkeys(table["child"]),
        "versions": {},
        "failures": [],
    }
    return Run(manifest, table, build_table("lexicons"), build_table("probes"), tracks)


@pytest.fixture(scope="session")
def make_run():
    return build_run


@pytest.fixture(scope="session", name="run")
def simulate_small_run():
    corpus = ls.synthetic(6_000, children=2)
    return ls.simulate(
        corpus,
        learners=["frames"],
        compare=["redington"],
        probes=["nonce"],
        checkpoints=5,
        batch_checkpoints=2,
    )
