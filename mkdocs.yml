site_name: clearfis
site_description: Fuzzy models that people can read and that predict well
site_dir: build/site
strict: true
exclude_docs: "*.py"
hooks: [docs/hooks.py]
validation: {omitted_files: warn, unrecognized_links: warn, anchors: warn}

theme: {name: readthedocs, highlightjs: false, navigation_depth: 2}
extra_css: [site.css]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            # The parts of a model have no __init__ to compare with. The tests compare every docstring instead.
            docstring_options: {warn_unknown_params: false}
            docstring_section_style: list
            inherited_members: true
            members: false
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false

nav:
  - index.md
  - Tutorials: [tutorials/table.md, tutorials/credit.md, tutorials/forecast.md, tutorials/controller.md]
  - Manual:
      - compact.md
      - files.md
      - scores.md
      - explaining.md
      - forecasting.md
      - anfis.md
      - control.md
      - handover.md
      - exchange.md
      - measures.md
  - Evidence: [benchmarks.md, papers.md, scale.md]
  - Reference:
      - api.md
      - reference/estimators.md
      - reference/system.md
      - reference/parts.md
      - reference/forecasters.md
      - reference/files.md
      - reference/plots.md
  - Project: [architecture.md, changelog.md]
