"""Online learners, a file each.

`predict_proba` is for a token in its utterance. A row sums to at most 1, and its largest value is the
category that `categorize` gives, unless the remainder, the probability of no category, is what leads. These
are each model's own numbers, and are not calibrated against gold tags.

- `exchange`. `predict_proba`: 1 for a stored word's class; graded for an unknown word. Contexts in
  `explain_category`: the stored word pairs.
- `hmm`. `predict_proba`: the forward-backward posterior. Contexts in `explain_category`: the stored word
  pairs.
- `bootstrap`, `semantic`. `predict_proba`: the word's belief, combined with the token's contexts. Contexts
  in `explain_category`: the stored word pairs.
- `frames`. `predict_proba`: 1 for a top frame; with `generalize`, the word's relative frequencies
  elsewhere. Contexts in `explain_category`: the top frames that contain the word.
- `identity-frames`. `predict_proba`: the shares of the word's votes, or else of its frame's counts.
  Contexts in `explain_category`: the votes, and each category's five top frames, without a count: which
  frames voted is not stored.
- `seed-contexts`. `predict_proba`: each category's share of the context's fillers; zeros if an ordinary
  word leads. Contexts in `explain_category`: the word's two-word contexts that predict a category.
- `delta-h`. `predict_proba`: proportional to exp(−tokens × entropy increase); the rest is a new class.
  Contexts in `explain_category`: the features of the word's ten largest classes; `*` is any word, and `?`
  an evicted one.
- `stepwise-hmm`. `predict_proba`: the forward-backward posterior. Contexts in `explain_category`: the top
  neighbour states of the word's five top states, with expected counts, which decay.
"""
