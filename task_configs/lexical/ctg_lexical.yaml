task: ctg_lexical
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 2
suite:
  description: Use every keyword of a CommonGen test set
  source: commongen
  metrics: [coverage, all_covered, rejection_rate]
