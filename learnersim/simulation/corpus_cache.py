"""The corpora that a scenario names, each read once."""

from collections.abc import Iterable
from typing import Any

from learnersim.config.scenario import Scenario
from learnersim.config.schema import CorpusConfig, PoolConfig, PretrainingConfig
from learnersim.core.errors import LearnersimError
from learnersim.corpus import Corpus, generate_corpus, read_corpus
from learnersim.corpus.child_speech import load_child_speech
from learnersim.corpus.discovery import find_input_files
from learnersim.corpus.exposure import apply_exposure_clock
from learnersim.corpus.pooling import build_pooled_corpus
from learnersim.corpus.tags import create_categorizer
from learnersim.simulation.pretraining import PretrainingPool


def validate_corpus_names(scenarios: Iterable[Scenario]) -> None:
    """Raise an error for a missing corpus or an unknown tag scheme, without reading any utterance."""
    scenarios = list(scenarios)
    for path in dict.fromkeys(path for scenario in scenarios for path in scenario.corpus.paths):
        next(find_input_files(path.expanduser(), lambda error: None), None)
    for tags in dict.fromkeys(scenario.tags for scenario in scenarios if scenario.tags):
        create_categorizer(tags, ())


def get_reading_options(config: CorpusConfig) -> dict[str, Any]:
    """Return the keyword arguments of `read_corpus`."""
    return config.model_dump(exclude={"paths", "synthetic"})


def load_configured_corpus(config: CorpusConfig) -> Corpus:
    """Read the corpus at `config.paths`, or generate the synthetic corpus if there are none."""
    if config.paths:
        return read_corpus(config.paths, **get_reading_options(config))
    if options := [name for name in _list_changed_options(config) if name != "unit"]:
        raise LearnersimError(f"corpus.{options[0]} does not apply to the synthetic corpus; name a corpus.")
    return generate_corpus(**config.synthetic.model_dump(), unit=config.unit)


def _list_changed_options(config: CorpusConfig) -> list[str]:
    """Return the reading options that are not at their defaults. speakers="all" filters nothing."""
    defaults = get_reading_options(CorpusConfig())
    return [
        name
        for name, value in get_reading_options(config).items()
        if value != defaults[name] and (name, value) != ("speakers", "all")
    ]


class CorpusCache:
    """`memory_corpus` is the corpus of a configuration without paths, in place of the synthetic one."""

    def __init__(self, memory_corpus: Corpus | None = None) -> None:
        self.memory_corpus = memory_corpus
        self._corpora: dict[str, Corpus] = {}
        self._children: dict[str, dict[str, Corpus]] = {}
        self._child_speech: dict[str, Corpus] = {}
        self._child_speech_by_child: dict[str, dict[str, Corpus]] = {}
        self._pooled_corpora: dict[str, Corpus] = {}
        self._pretraining_pools: dict[str, PretrainingPool] = {}

    def list_corpora(self) -> list[Corpus]:
        """Return the corpora read so far, in order."""
        return list(self._corpora.values())

    def load_corpus(self, config: CorpusConfig, pool: PoolConfig | None = None) -> Corpus:
        if (key := repr(config)) not in self._corpora:
            self._corpora[key] = self._read_corpus(config)
        if pool is None:
            return self._corpora[key]
        if (pool_key := repr((config, pool))) not in self._pooled_corpora:
            self._pooled_corpora[pool_key] = (
                apply_exposure_clock(self.load_corpus(config, PoolConfig(seed=pool.seed)), pool.words_per_day)
                if pool.words_per_day
                else build_pooled_corpus(self._corpora[key], pool.seed)
            )
        return self._pooled_corpora[pool_key]

    def load_children(self, config: CorpusConfig, pool: PoolConfig | None = None) -> dict[str, Corpus]:
        if (key := repr((config, pool))) not in self._children:
            self._children[key] = self.load_corpus(config, pool).children()
        return self._children[key]

    def load_child_speech(self, config: CorpusConfig, pool: PoolConfig | None = None) -> dict[str, Corpus]:
        """Return each child's own utterances, at their recorded ages. A child without any has no entry."""
        if (key := repr(config)) not in self._child_speech:
            self._child_speech[key] = load_child_speech(self.load_corpus(config))
        if (pool_key := repr((config, pool))) not in self._child_speech_by_child:
            speech = self._child_speech[key]
            speech = build_pooled_corpus(speech, pool.seed) if pool and speech else speech
            self._child_speech_by_child[pool_key] = speech.children()
        return self._child_speech_by_child[pool_key]

    def get_memory_child_speech(self) -> Corpus | None:
        """Return the children's utterances if they were read in addition to `memory_corpus`."""
        corpus = self.memory_corpus
        if corpus is None or corpus.child_speech_reader is None:
            return None
        speeches = (speech for key, speech in self._child_speech.items() if self._corpora[key] is corpus)
        return next(speeches, None) or None

    def load_pretraining_pool(self, config: CorpusConfig, pretraining: PretrainingConfig) -> PretrainingPool:
        """The options `child` and `ages` select whom to simulate, so they do not filter the pool."""
        source = config = config.model_copy(update={"child": None, "ages": None})
        if pretraining.paths:
            options = dict.fromkeys(("child_pattern", "child_table", "age_unit"))
            source = config.model_copy(update={"paths": pretraining.paths, "speakers": "input", **options})
        if (key := repr((source, config))) not in self._pretraining_pools:
            self._pretraining_pools[key] = PretrainingPool(self.load_corpus(source), self.load_corpus(config))
        return self._pretraining_pools[key]

    def _read_corpus(self, config: CorpusConfig) -> Corpus:
        if config.paths or self.memory_corpus is None:
            return load_configured_corpus(config)
        if options := _list_changed_options(config):
            raise LearnersimError(
                f"corpus.{options[0]} applies when a corpus is read, and this one is in memory. "
                f"Give the corpus as a path, or pass {options[0]} to learnersim.read."
            )
        return self.memory_corpus
