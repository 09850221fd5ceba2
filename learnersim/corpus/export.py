"""Export of a corpus as a token table."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from learnersim.core.utterance import TERMINATORS
from learnersim.corpus.recording import infer_speaker
from learnersim.corpus.tags import TAGSETS, infer_tagsets

if TYPE_CHECKING:
    from learnersim.corpus.corpus import Corpus


def build_token_table(corpus: Corpus) -> pd.DataFrame:
    """Return the eight standard columns, and the optional columns that a reader could not infer."""
    utterances = corpus.utterances
    utterance_columns: dict[str, Any] = {
        "utterance": np.arange(len(corpus)),
        "child": corpus.child,
        "age_months": utterances.ages,
        "speaker": corpus.speakers,
        "role": corpus.roles,
        "terminator": np.array(TERMINATORS, object)[utterances.terminators],
    }
    table = {name: np.repeat(column, utterances.lengths) for name, column in utterance_columns.items()}
    table["word"] = np.array(utterances.vocabulary, object)[utterances.token_indices]
    table["tag"] = np.array(corpus.tag_names, object)[corpus.tag_codes]
    if len(corpus):
        optional_columns = _build_optional_columns(corpus)
        table |= {name: np.repeat(column, utterances.lengths) for name, column in optional_columns.items()}
    return pd.DataFrame(table, copy=False)


def _build_optional_columns(corpus: Corpus) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    child_ids = pd.factorize(corpus.child)[0]
    ages = np.nan_to_num(corpus.utterances.ages, nan=-1)
    if ((np.diff(corpus.recordings) != 0) & (np.diff(child_ids) == 0) & (np.diff(ages) == 0)).any():
        columns["recording"] = corpus.recordings
    _, first_rows, recording_ids = np.unique(corpus.recordings, return_index=True, return_inverse=True)
    token_recordings = np.repeat(recording_ids, corpus.utterances.lengths)
    inferred = infer_tagsets(corpus.tag_codes, corpus.tag_names, token_recordings, child_ids[first_rows])
    if np.repeat(inferred[recording_ids] != corpus.tagsets, corpus.utterances.lengths)[
        corpus.tag_codes > 0
    ].any():
        columns["tagset"] = np.array([*TAGSETS, ""], object)[corpus.tagsets]
    if corpus.is_target is not None:
        speakers = set(zip(corpus.speakers, corpus.roles, corpus.is_target.tolist(), strict=True))
        if any(infer_speaker(code, role).is_target != is_target for code, role, is_target in speakers):
            columns["is_target"] = corpus.is_target
    if corpus.language:
        columns["language"] = corpus.languages
    return columns
