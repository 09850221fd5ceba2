"""Learners, models, metrics and probes that are defined outside the package.

Each fit of a batch plugin creates a new object and passes `fit` a list of utterances, without gold tags.
The constructor, `categorize` and `category_names` work as for a learner. A function also works: it takes
the utterances and its parameters, and returns a dict from word to category.

These class attributes are optional, in learners too:

| Attribute | Meaning |
|---|---|
| `label` | The name in figure legends. Tables and `params` use the name of the class. |
| `color` | As `"#RRGGBB"`. A model without one, or with one that is in use, gets an unused colour. |
| `source` | The works to cite. |
| `primary_metrics` | The names of the metrics shown first. |
"""
