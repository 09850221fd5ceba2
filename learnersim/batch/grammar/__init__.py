"""The depth-bounded grammar learner.

`learnersim parse` writes one bracketed tree per line.

- Labels are the categories of the restart with the highest likelihood. The label over a word is the
  category that `tag --model pcfg` gives it with the same settings.
- A bracket is kept if more than half of the trees sampled from the most likely restarts have it, so a node
  can have more than two children. `X` labels a phrase that only other restarts found.
- A bracket within a word is written `-LRB-` or `-RRB-`, and a space `_`.
- An utterance of more than 40 words (`longest`) is split into segments, which become sisters under `ROOT`.
- There can be up to 200 categories, and time grows with up to their cube. A corpus whose charts would take
  more than about 3 GB is refused.

In English, function words start phrases, so a phrase seldom ends in a word that seldom ends an utterance.
`ending_cue` penalises such a phrase, like *(in the) box*. In a language with the opposite order, the same
holds at the start. `pcfg` selects the edge from the words alone: it takes the edge of the utterances whose
words have the higher entropy. `model.cue.edge` reports the choice, and `cue_edge=end` or `cue_edge=start`
fixes it.

The published sampler is `start=random repeats=true ending_cue=0 terminators=true voters=1 samples=1
iterations=750`.
"""
