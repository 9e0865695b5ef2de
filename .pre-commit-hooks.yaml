- id: restyle
  name: restyle
  description: Point at the sentences of text and Markdown files that need a change.
  entry: restyle check --force-exclude
  language: python
  files: (?i)\.(md|markdown|txt|text)$
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  # Every process would load its own model.
  require_serial: true
  minimum_pre_commit_version: "3.2.0"

- id: restyle-commit-msg
  name: restyle (commit message)
  description: Point at the sentences of a commit message that need a change.
  entry: restyle check --format commit-message
  language: python
  stages: [commit-msg]
  minimum_pre_commit_version: "3.2.0"
