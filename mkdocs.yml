site_name: placebots
site_description: Place the Robots as integer program, max-flow and matching, with proofs

theme:
  name: material
  font: false # so that the site needs no network
  features: [content.code.copy, navigation.footer, navigation.sections]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate

hooks: [docs/theme/pages.py]
extra_css: [theme/style.css]
extra:
  polyfills: [theme/search-iframe-worker.js]
exclude_docs: |
  /theme/*.py
  __pycache__/

validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3

plugins:
  - offline # so that it also opens from a folder
  - search:
      separator: '[\s\-,:;=/|()\[\]{}"]+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [models]
          options:
            docstring_style: numpy
            docstring_section_style: list
            extensions: ["docs/theme/reference.py:Reference"]
            filters: ["!^_", "!^(free_)?graph$"] # a problem's graphs are for our own methods
            heading_level: 3
            members_order: source
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Tutorials:
      - First steps: index.md
      - A better model for queens: tutorial.md
      - A problem of your own: tutorial-connected.md
      - A tour in a notebook: tour.md
  - How to:
      - Check your own solution: check-your-solution.md
      - Explain, count and draw: explain.md
      - Change the rules: variants.md
      - State your own problem: constraints.md
      - Place sensors on a floor plan: real-maps.md
      - Run a long search: long-searches.md
      - Write your own method: own-methods.md
      - Audit and relax a model: audit-and-relax.md
      - Run a study: studies.md
      - Export a proof: exporting-proofs.md
  - Reference:
      - Commands and limits: commands.md
      - Python: reference.md
      - Formats: formats.md
      - Solvers: solvers.md
      - Results and certificates: certificates.md
      - Glossary: glossary.md
  - Explanation:
      - Mathematics and formulations: formulations.md
      - How the prover works: prover.md
      - Known values and findings: findings.md
      - Performance: performance.md
      - Architecture: architecture.md
  - The project:
      - Changelog: CHANGELOG.md
      - Licence: licence.md
      - Contributing: CONTRIBUTING.md
