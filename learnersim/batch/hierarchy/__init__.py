"""Annotated hierarchies: a tree over words that explains their features and relations.

`annotations()` has a row per block: the feature or relation, the node or pair of nodes that it applies to,
their words, and the rate at which it holds there. In the Newick text, node 23 is named `n23`. `tree.cut(k)`
gives at most `k` flat categories, as `tag` does.

**What it learns from**

| Evidence | Parameter | Supervision |
| --- | --- | --- |
| One word precedes another, at least as often as chance predicts | The default relation | None |
| A word has or takes a common ending | `suffixes` | None |
| A word follows or precedes a common word that is not in the tree | `contexts` | None |
| Dependencies from %gra or CoNLL-U, from dependent to head | `dependencies=CORPUS` | Syntactic analysis |
| A table with the columns `relation,first,second` | `relations=FILE` | Whatever the table holds |
| A table with the columns `feature,word` | `features=FILE` | Whatever the table holds |

In a table, whatever is not listed is false. An optional column `value` takes 1, 0, or `?` for unknown. To
learn from tables alone, set `suffixes=0` and `contexts=0`. Dependencies are taken only from utterances that
the model is fitted on.

The tree holds the 100 most frequent words, or those in `vocabulary`. The limit is 500, and time grows with
at least the square of their number.
"""
