"""Cross-lingual taggers, trained from tagged text in another language."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np
from sklearn.preprocessing import normalize as unit_length

from learnersim.batch.hmm.alignment import align_words
from learnersim.batch.hmm.base import EPSILON, HiddenMarkovModel, check_size, count_transitions
from learnersim.batch.hmm.dictionary import Dictionary, TaggedCorpus, read_dictionary, require_path
from learnersim.batch.hmm.spelling import SuffixModel, extract_letter_features, fit_vectorizer
from learnersim.core.arrays import Floats, Ints
from learnersim.core.catalog.taggers import ProjectionParams
from learnersim.core.csv_reader import read_table
from learnersim.core.errors import InputError, LearnersimError
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.core.words import normalize_word
from learnersim.corpus import read_corpus
from learnersim.kernels.arrays import normalize_counts
from learnersim.kernels.forward_backward import Trellis

SMOOTHING = 0.1
EXCLUDED_FRACTION = 0.25  # of parallel sentences, left out for their alignment and again for their tags
MIN_COGNATE_SIMILARITY = 0.75


class Projection(HiddenMarkovModel[ProjectionParams]):
    named = True
    #: From parallel text: the category that each token of the translation has by direct copying.
    copied: Ints

    def __init__(self, params: ProjectionParams, name: str) -> None:
        super().__init__(params, name)
        require_path(next(iter(params.sources), None), name, "sources", "a tagged corpus in another language")
        sources = [TaggedCorpus.read_file(path, params.tags) for path in params.sources]
        self._names = list(dict.fromkeys(tag for source in sources for tag in source.names))
        if params.method == "related":
            self._analyses = read_dictionary(params.dictionary, params.tags, name)
            self._names = self._analyses.names
        self._sources = [
            s.map_categories(self._names, path) for s, path in zip(sources, params.sources, strict=True)
        ]
        check_size(name, [len(self._names) + 1] * (2 if params.method == "parallel" else 3))
        if params.method == "word-list":
            self._translated = self._translate_lexicon()

    @property
    def category_names(self) -> Sequence[str]:
        return self._names

    def _fit_parameters(self, utterances: UtteranceBatch) -> None:
        states, method = len(self._names), self.params.method
        if method == "parallel":
            self.transitions = self._project_tags(
                read_corpus(self.params.translation).utterances if self.params.translation else utterances
            )
        elif method == "word-list":
            self._set_lexicon(self._translated)
            self.transitions = normalize_counts(np.ones((1, *[states + 1] * 3)))
        else:
            self._set_lexicon(self._build_related_lexicon(utterances))
            counts = [
                count_transitions(source.utterances, source.labels, states, 3) for source in self._sources
            ]
            self.transitions = np.mean([_interpolate_trigrams(trigrams) for trigrams in counts], axis=0)
        emission_counts = self._compute_priors(utterances.vocabulary) * utterances.counts[:, None]
        self._sizes, self.emissions = (
            emission_counts.sum(0) + 1,
            normalize_counts(emission_counts, axis=0)[None],
        )
        if method == "word-list":
            trellis = Trellis.from_utterances(utterances)
            for _ in range(self.params.iterations):
                self.transitions = _interpolate_trigrams(
                    trellis.compute_expected_counts(self.transitions, self.emissions)[0]
                )

    def _set_lexicon(self, dictionary: Dictionary) -> None:
        self._lexicon, self._suffix_model = (
            dictionary,
            SuffixModel(dictionary.forms, normalize_counts(dictionary.counts)),
        )

    def _compute_priors(self, forms: Sequence[str]) -> Floats:
        """Return p(category | word), from the suffix model for a word that is not in the lexicon."""
        counts = self._lexicon.look_up(forms)
        return np.where(
            counts.any(1, keepdims=True),
            normalize_counts(counts),
            self._suffix_model.predict_distributions(forms),
        )

    def _compute_unseen_emissions(self, forms: Sequence[str]) -> Floats:
        return self._compute_priors(forms) / self._sizes

    def _project_tags(self, target: UtteranceBatch) -> Floats:
        """Copy tags along alignments, filter the lexicon, and return transitions (Yarowsky and Ngai)."""
        source, states = self._sources[0], len(self._names)
        if len(source.utterances) != len(target):
            raise LearnersimError(
                f"{self.params.sources[0]} has {len(source.utterances):,} sentences and its translation has "
                f"{len(target):,}, but the counts must be equal. If the corpus to tag is not the whole "
                "translation, set the parameter translation."
            )
        origins, confidence = align_words(source.utterances, target)
        self.copied = source.labels[origins]
        counts = np.zeros((len(target.vocabulary), states + 1))
        np.add.at(counts, (target.token_indices, self.copied), confidence + EPSILON)
        if not counts[:, :-1].any():
            raise InputError(self.params.sources[0], "none of its tagged words aligns with the translation")
        self._set_lexicon(Dictionary(target.vocabulary, self._names, counts[:, :-1]))
        priors = _keep_top_two(counts[:, :-1] + self._suffix_model.predict_distributions(target.vocabulary))
        self._set_lexicon(Dictionary(target.vocabulary, self._names, priors))

        agreement = np.log(np.pad(priors, ((0, 0), (0, 1)))[target.token_indices, self.copied] + 0.01)
        means = np.add.reduceat([confidence, agreement], target.offsets[:-1], axis=1) / target.lengths
        is_reliable = (means >= np.quantile(means, EXCLUDED_FRACTION, axis=1, keepdims=True)).all(0)
        reliable_labels = np.where(np.repeat(is_reliable, target.lengths), self.copied, -1)
        return normalize_counts(count_transitions(target, reliable_labels, states, 2) + SMOOTHING)

    def _translate_lexicon(self) -> Dictionary:
        """Give a word and its inflections the mean prior of its translations (Cucerzan and Yarowsky)."""
        path = require_path(
            self.params.word_list, self.name, "word_list", "a table with the columns word and translation"
        )
        pairs = sorted(
            {
                (normalize_word(word), normalize_word(other))
                for _, (word, other) in read_table(path, ["word", "translation"])
            }
        )
        rules = (
            list(read_table(self.params.paradigms, ["base", "inflected"], ["category"]))
            if self.params.paradigms
            else []
        )
        distributions = normalize_counts(
            self._sources[0].build_dictionary().look_up([other for _, other in pairs])
        )
        if not distributions.any():
            raise InputError(path, f"none of its translations occurs in {self.params.sources[0]}")
        sums: dict[str, Floats] = defaultdict(lambda: np.zeros(len(self._names)))
        for (word, _), distribution in zip(pairs, distributions, strict=True):
            sums[word] += distribution
        entries = {word: normalize_counts(total) for word, total in sums.items()}
        for line, (base, inflected, category) in rules:
            if category and category not in self._names:
                raise InputError(
                    self.params.paradigms, f"{category!r} is not one of {', '.join(self._names)}", line
                )
            applies = np.array([category in ("", name) for name in self._names])
            for word, prior in entries.items():
                if word.endswith(normalize_word(base)):
                    sums[word.removesuffix(normalize_word(base)) + normalize_word(inflected)] += (
                        prior * applies
                    )
        return Dictionary(list(sums), self._names, np.array(list(sums.values())))

    def _build_related_lexicon(self, utterances: UtteranceBatch) -> Dictionary:
        """Weight analyses equally (Hana et al.), or by half toward a cognate's (Feldman et al.)."""
        forms, priors = self._analyses.forms, normalize_counts(self._analyses.counts > 0)
        rows = [row for row, form in enumerate(forms) if form in self.index] if self.params.cognates else []
        cognate_priors = np.zeros(priors.shape)
        for source_dictionary in (source.build_dictionary() for source in self._sources):
            cognate_priors[rows] += normalize_counts(
                source_dictionary.look_up(
                    _find_cognates([forms[row] for row in rows], source_dictionary.forms)
                )
            )
        return Dictionary(forms, self._names, priors + normalize_counts(cognate_priors * (priors > 0)))


def _keep_top_two(counts: Floats) -> Floats:
    """Keep each word's two most frequent categories, moving half of the second's probability to the first."""
    ranks = np.argsort(np.argsort(-counts, axis=1, kind="stable"), axis=1)
    second = normalize_counts(counts * (ranks < 2)) * (ranks == 1) / 2
    return second + (ranks == 0) * (1 - second.sum(1, keepdims=True))


def _interpolate_trigrams(trigrams: Floats) -> Floats:
    """Return trigram transitions, with the bigram distribution as a prior of weight 1."""
    return normalize_counts(trigrams + normalize_counts(trigrams.sum(1, keepdims=True) + SMOOTHING))


def _find_cognates(forms: Sequence[str], others: Sequence[str]) -> list[str]:
    """Return the most similar of `others` for each of `forms`, or "" below `MIN_COGNATE_SIMILARITY`."""
    letters, cognates = fit_vectorizer(extract_letter_features, others), []
    candidates = unit_length(letters.transform(others)).T.tocsr()
    for start in range(0, len(forms), 200):
        part = forms[start : start + 200]
        for form, best in zip(part, (letters.transform(part) @ candidates).toarray().argmax(1), strict=True):
            is_cognate = SequenceMatcher(None, form, others[best]).ratio() >= MIN_COGNATE_SIMILARITY
            cognates.append(others[best] if is_cognate else "")
    return cognates
