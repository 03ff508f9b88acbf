task: ctg_checkpoint_lexical
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 3
suite:
  title: Keywords
  description: Use four words in a sentence
  headline: coverage
  based_on: ctg_lexical_builtin
  stop_early: true
  metrics: [coverage, all_covered]
