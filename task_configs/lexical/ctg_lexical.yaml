task: ctg_lexical
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Keywords
  description: Use every keyword of a CommonGen test set
  headline: coverage
  source: commongen
  metrics: [coverage, all_covered, rejection_rate]
