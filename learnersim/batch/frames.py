"""Frequent frames, counted over the whole corpus (Mintz 2003)."""

from collections.abc import Sequence

import numpy as np

from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.frames import BatchFramesParams
from learnersim.core.model import BatchModel
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.kernels.frames import (
    BOUNDARY,
    CONTEXT_OFFSETS,
    FrameLinks,
    TopFrames,
    gather_neighbor_ids,
    sum_by_pair,
)


class BatchFrames(BatchModel[BatchFramesParams]):
    _top_frames: TopFrames | None = None

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        first, second = gather_neighbor_ids(utterances, CONTEXT_OFFSETS[self.params.context])
        mask = self.params.boundaries | ((first != BOUNDARY) & (second != BOUNDARY))
        links = FrameLinks(first[mask], second[mask], utterances.ids[mask], np.ones(mask.sum()))
        frames = sum_by_pair(links.first, links.second, links.counts)
        forms_by_id = dict(zip(utterances.form_ids.tolist(), utterances.vocabulary, strict=True))
        self._top_frames = TopFrames(frames, links, forms_by_id, self.params)

    @property
    def category_names(self) -> Sequence[str]:
        return self._top_frames.names if self._top_frames else []

    def _compute_labels(self, utterances: UtteranceBatch, words: Ints) -> Ints:
        assert self._top_frames is not None
        return self._top_frames.compute_labels(utterances)

    def _compute_probabilities(self, utterances: UtteranceBatch) -> Floats:
        if self._top_frames is None:
            return super()._compute_probabilities(utterances)  # raises the error for an unfitted model
        return self._top_frames.compute_probabilities(utterances)
