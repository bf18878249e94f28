site_name: pcfgrs
theme: readthedocs
exclude_docs: "*.py"
nav:
  - index.md
  - Tutorials:
      - pcfgs.md
      - surprisal.md
      - dependencies.md
      - fragments.md
  - Topics:
      - english.md
      - measures.md
      - memory.md
      - stimuli.md
      - treebanks.md
      - crossing-branches.md
      - search.md
      - grammars.md
      - treebank-grammars.md
      - latent.md
      - parsing.md
      - evaluation.md
      - entropy.md
      - learning.md
      - tagging.md
      - dop.md
      - clusters.md
  - Reference:
      - command-line.md
      - coming-from.md
      - api.md
      - limits.md
      - glossary.md
      - performance.md
      - architecture.md
      - contributing.md
validation:
  anchors: warn
  omitted_files: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [python]
          options:
            extensions: [docs/fence_examples.py]
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            members_order: source
            inherited_members: true
            filters: ["!^_"]
            docstring_options:
              warn_missing_types: false
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
