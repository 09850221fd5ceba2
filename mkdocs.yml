site_name: learnersim
use_directory_urls: false  # so that the built site also opens from disk
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/reference_hook.py]
watch: [learnersim]
extra_css: [extra.css]

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_style: numpy
            docstring_section_style: list
            members: false
            filters: ["!^_"]
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_toc_entry: false
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Glossary: glossary.md
  - How to:
      - data.md
      - languages.md
      - budget.md
      - scenarios.md
      - pooling.md
      - metrics.md
      - analysis.md
      - explain.md
      - prediction.md
      - development.md
      - experiments.md
      - calibration.md
      - grammar.md
      - own-learner.md
      - plugins.md
  - Reference:
      - reference/models.md
      - reference/cli.md
      - reference/api.md
      - reference/analysis.md
      - reference/input.md
      - reference/simulation.md
      - reference/metrics.md
      - reference/statistics.md
      - reference/formats.md
      - reference/extending.md
  - Appendix:
      - results.md
      - children.md
      - replications.md
      - benchmarks.md
