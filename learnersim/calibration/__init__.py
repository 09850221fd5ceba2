"""The choice of parameters by their fit to children.

`--vary` and `--set` take any parameter or scenario key that describes the learner, such as
`hmm.categories`, `sleep.forget` or `attention.miss`. A learner is fitted only on the parameters that it
has.

A calibration runs as a sweep does: on every core, or with `--jobs` or `--scheduler`, and the same command
resumes it. It trains each learner and its scrambled control once per combination, child and seed. `--set
controls=false` halves the work.

`productions` replaces the children's own utterances. The targets are:

- `word-order` (default). Score: The log-likelihood of the child's word order, in bits per utterance over
  chance. The learner must: Predict words. Default seeds: 8.
- `word-order-accuracy`. Score: The share of her utterances of 2 to 5 words that are rebuilt exactly, minus
  chance. The learner must: Order words. Default seeds: 1.
- `ages-of-acquisition`. Score: The months by which per-word surprisal lowers the error of the baseline
  regression. The learner must: Categorise or predict. Default seeds: 1.
- `file.py:name`, or an object. Score: Your metric, at the end of the input. The learner must: Meet its
  `requires`, if it has one. Default seeds: 1.

A learner that cannot be scored is left out with a note. So is a child whose score is undefined in any
combination.

`--acquisition-ages FILE` names the table, with `--ages-language`, `--ages-measure` and `--concreteness` as
in `learnersim report`. In Python, pass `acquisition_ages`. The predictor is `category_surprisal`, or
`surprisal` for a learner without categories.

For a user's target, higher is better unless the metric has `better="lower"`. If it returns a dict, its
values are averaged.

The output directory has `report.html`, `figures/fit` as PNG and PDF, `manifest.json`, and these tables in
`tables/`. In Python they are attributes of the result, beside `best` and `notes`.

- `parameters`. A row per: Learner and parameter. Columns: `best`, `plausible`, `identified`, `status`.
- `fit`. A row per: Learner, parameter and `setting`. Columns: `value` on all the data, with the other
  parameters at their best; the controls `scrambled` and `untrained`; the `margin` of the test against the
  best; `best`, `plausible`.
- `comparison`. A row per: Learner. Columns: The held-out `value`, `low` and `high`; the controls, the gains
  over them and the `verdict`.
- `differences`. A row per: Two learners. Columns: `difference` (`model` minus `other`), `low`, `high`, and
  the `better` one if the interval excludes 0.
- `held_out`. A row per: Learner, child and block. Columns: The `condition` chosen without it, and its
  scores.
- `scores`. A row per: Learner, condition, child and block. Columns: `value`, `scrambled`, `untrained`.
"""
