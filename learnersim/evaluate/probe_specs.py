"""The built-in probes. To add one, write its module in `probes/` and list its spec here."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field, field_validator

from learnersim.core.errors import create_unknown_name_error
from learnersim.core.languages import STIMULI_FILE, find_pack_file
from learnersim.core.specs import MetricSpec, ProbeSpec, Score
from learnersim.core.stimuli import read_stimuli
from learnersim.evaluate.prediction_specs import PREDICTION_PROBES, ProbeParams

# Settings are validated before numba and pandas load.
lazy from learnersim.evaluate.probes.nonce import nonce_preference
lazy from learnersim.evaluate.probes.overlap import determiner_overlap

if TYPE_CHECKING:
    from learnersim.evaluate.context import EvaluationContext


class NonceParams(ProbeParams):
    """The preference for unseen contexts of a new word's category over those of another."""

    stimuli: Literal["english", "french", "spanish", "german"] | Path | None = Field(
        None,
        union_mode="left_to_right",
        description="A built-in set or a table; by default the language pack's.",
    )
    repetitions: int = Field(3, ge=1, le=1_000, description="How often each context is heard.")

    @field_validator("stimuli")
    @classmethod
    def _validate_stimuli(cls, source: str | Path | None) -> str | Path | None:
        if source is not None:
            read_stimuli(source)
        return source


class OverlapParams(ProbeParams):
    """The fraction of nouns that the child says with both "a" and "the", observed and expected."""

    bias: float = Field(2 / 3, ge=0.5, le=1, description="The probability of a noun's favoured determiner.")


def _run_nonce_probe(context: EvaluationContext, stimuli: str | Path | None, **settings: Any) -> list[Score]:
    stimuli = stimuli or find_pack_file(context.language, STIMULI_FILE)
    return nonce_preference(context.model, context.heard, stimuli, **settings) if stimuli else []


def _run_overlap_probe(context: EvaluationContext, **settings: Any) -> list[Score]:
    return determiner_overlap(context.child_corpus, **settings)


def _run_perplexity_probe(context: EvaluationContext) -> list[Score]:
    return context.scorer.compute_perplexity(context.model)


_SPECS = [
    ProbeSpec(
        "nonce",
        _run_nonce_probe,
        [
            MetricSpec("nonce_preference", None, "Preference for the same category", (-1, 1), "higher"),
            MetricSpec("nonce_coverage", None, "Nonce tokens categorised", (0, 1), "higher"),
        ],
        label="Nonce words",
        source="Höhle et al. (2004); Mintz (2006); Shi & Melançon (2010)",
        params=NonceParams,
        requires=(),  # categories or word probabilities
    ),
    ProbeSpec(
        "overlap",
        _run_overlap_probe,
        [
            MetricSpec("overlap_observed", None, "Determiner overlap, observed", (0, 1)),
            MetricSpec("overlap_expected", None, "Determiner overlap, expected", (0, 1)),
            MetricSpec("overlap_bias", None, "Share of the favoured determiner", (0.5, 1)),
            MetricSpec("overlap_tokens", None, "Determiner-noun phrases", (0, None)),
            MetricSpec("overlap_nouns", None, "Nouns after a determiner", (0, None)),
        ],
        label="Determiner overlap",
        source="Yang (2013)",
        params=OverlapParams,
        subject="child",
    ),
    ProbeSpec("perplexity", _run_perplexity_probe, source="Bar-Sever & Pearl (2016)", params=ProbeParams),
]
PROBES = {spec.name: spec for spec in _SPECS} | PREDICTION_PROBES


def get_probe_spec(name: str) -> ProbeSpec:
    """Return the spec of the built-in probe `name`."""
    if name not in PROBES:
        raise create_unknown_name_error("probe", name, PROBES)
    return PROBES[name]
