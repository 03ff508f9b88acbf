task: ctg_lexical_builtin
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Keywords (built-in)
  description: ctg_lexical on the built-in concept sets
  headline: coverage
  source: commongen_builtin
  metrics: [coverage, all_covered, rejection_rate]
