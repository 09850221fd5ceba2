"""The bounded stores that learners keep their traces in, and how they forget.

A budget counts traces. In each learner, one trace is:

- `exchange`: a word with its class, or a pair of adjacent words with its count in each sentence type.
- `hmm`: the same; a word also holds a second state and the evidence for it, and a pair the states of its
  two words.
- `bootstrap`: as in `exchange`; a word also holds its belief over the categories and, if it is among the
  `graph_words` most frequent, its context profile and links.
- `semantic`: as in `bootstrap`.
- `frames`: a frame, or a link from a frame to a word heard inside it.
- `identity-frames`: one category's count in a frame, or its votes for a word.
- `seed-contexts`: one filler's count in a context.
- `delta-h`: a class's size, or its count of one feature value.
- `stepwise-hmm`: one cell of the transition or emission table.
- `online-ngram`: an n-gram of any length with its count; the utterance boundary is one too.
- `cbl`: a word or a chunk of any length, or an adjacent pair of them.

`bytes` is the size of the learned arrays that a snapshot saves. It includes some state that is not counted
in traces, because a parameter bounds its size: the grouping of states into categories in `hmm`, and a dense
copy of the transitions in `stepwise-hmm`.

These count as neither traces nor bytes:

- Caches that are rebuilt from the traces: hash indexes, class-pair tables, the seed set's counts and the
  ranking of frames.
- Given seed words. They stand for what the child knows from meaning, and are a parameter.
- The spellings of stored words, which are used for display and to order equally frequent frames. Learning
  identifies a word by a 64-bit hash of its form.
- The queue of `hear`, which passes up to 1,024 utterances at a time to the compiled loop. Every query
  empties it first, so you always see the state that hearing one utterance at a time would give.

When memory is full, the learner samples eight traces and evicts the one with the lowest score. Age is the
number of tokens processed since the trace was last used.

| `forgetting` | Score |
|---|---|
| `weakest` (default) | count / (age + budget) |
| `oldest` | −age |
| `decay` | count × exp(−age / budget) |
| `random` | the same for all |

In the learners that store pairs, a word is evicted only after its pairs. `frames` scores a frame by its
activation, and evicts a frame's links with it.

A one-pass HMM that keeps only counts of categories cannot undo its early assignments, and `stepwise-hmm`
scores well below `hmm`. Counts of word pairs do not depend on the categories, so a learner that keeps them
can reassign a word at any time.
"""
