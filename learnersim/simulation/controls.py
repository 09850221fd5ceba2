"""The input of the scrambled control: the learner's tokens in random order, without their syntax.

The columns `scrambled` and `untrained` hold the same metric for the model's controls, on the same held-out
speech. They are empty where no control ran. `controls = false` turns both off.

- `scrambled`. Input: The same tokens in random order across utterances, with the same utterance lengths,
  sentence types, growth, sleep, seed words and processes. Runs for: Online learners; batch models if the
  run has probes.
- `untrained`. Input: No speech, only the seed words that are active by then. Runs for: Online learners.

Tokens are permuted within consecutive blocks: 100 tokens at first, then a tenth of the tokens so far. So at
any checkpoint the control has heard nearly the same words as its learner, and the checkpoints do not affect
it. A metric or a probe of a control gets the real speech as `context.heard`. `run.select(...)[0].controls`
has the controls' predictions.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from learnersim.core.arrays import Ints
from learnersim.core.utterance_batch import UtteranceBatch
from learnersim.simulation.random_streams import create_rng

type ControlName = Literal["scrambled", "untrained"]
CONTROL_NAMES: tuple[ControlName, ...] = ("scrambled", "untrained")
MIN_BLOCK_TOKENS = 100
BLOCK_GROWTH = 0.1  # a block's length, as a fraction of the tokens before it


def scramble_tokens(utterances: UtteranceBatch, seed: int, pretraining_count: int = 0) -> UtteranceBatch:
    """Permute the tokens across utterances, within consecutive blocks of growing length.

    Utterance lengths, sentence types and ages are unchanged. After any number of tokens, the scrambled
    and the original input differ only within the current block, whatever the checkpoints are.
    The blocks start again after the first `pretraining_count` utterances.
    """
    token_count = len(utterances.token_indices)
    boundary, block_ends = utterances.offsets[pretraining_count], compute_block_ends(token_count)
    block_ends = np.r_[block_ends[block_ends < boundary], boundary, boundary + block_ends]
    blocks = np.searchsorted(block_ends, np.arange(token_count), "right")
    order = np.lexsort((create_rng(seed, "scrambled control").random(token_count), blocks))
    return replace(utterances, token_indices=utterances.token_indices[order])


def compute_block_ends(token_count: int) -> Ints:
    """Return the exclusive end of each block, up to the first that covers `token_count` tokens."""
    ends = [MIN_BLOCK_TOKENS]
    while ends[-1] < token_count:
        ends.append(ends[-1] + max(MIN_BLOCK_TOKENS, int(ends[-1] * BLOCK_GROWTH)))
    return np.array(ends)
