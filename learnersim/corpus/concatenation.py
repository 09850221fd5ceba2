"""Several corpora as one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from learnersim.core.errors import LearnersimError
from learnersim.core.utterance_batch import concatenate_batches
from learnersim.corpus.corpus import Corpus


def concatenate_corpora(corpora: Sequence[Corpus]) -> Corpus:
    """Return the utterances and tags of `corpora` in turn, without their dependencies and trees."""
    if len(corpora) == 1:
        return corpora[0]
    if len(units := sorted({corpus.unit for corpus in corpora})) > 1:
        raise LearnersimError(f"The corpora have different units ({', '.join(units)}); expected one.")
    tag_names = sorted({name for corpus in corpora for name in corpus.tag_names})
    tag_codes = [np.searchsorted(tag_names, c.tag_names).astype(np.int32)[c.tag_codes] for c in corpora]
    recording_offsets = np.cumsum([0, *(corpus.recordings.max(initial=0) + 1 for corpus in corpora[:-1])])
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(corpus, name) for corpus in corpora])
        for name in ("child", "speakers", "roles", "tagsets", "languages", "is_target")
        if all(getattr(corpus, name) is not None for corpus in corpora)
    }
    return Corpus(
        name=", ".join(dict.fromkeys(corpus.name for corpus in corpora)),
        utterances=concatenate_batches([corpus.utterances for corpus in corpora]),
        recordings=np.concatenate(
            [c.recordings + n for c, n in zip(corpora, recording_offsets, strict=True)]
        ),
        transcripts=np.concatenate([c.child if c.transcripts is None else c.transcripts for c in corpora]),
        tag_codes=np.concatenate(tag_codes),
        tag_names=tuple(tag_names),
        unit=units[0],
        empty_utterance_count=sum(corpus.empty_utterance_count for corpus in corpora),
        skipped=tuple(entry for corpus in corpora for entry in corpus.skipped),
        checksums={path: digest for corpus in corpora for path, digest in corpus.checksums.items()},
        ignored_files=sum((Counter(corpus.ignored_files) for corpus in corpora), Counter()),
        language_directory=next(filter(None, (corpus.language_directory for corpus in corpora)), None),
        notes=tuple(note for corpus in corpora for note in corpus.notes),
        **columns,
    )
