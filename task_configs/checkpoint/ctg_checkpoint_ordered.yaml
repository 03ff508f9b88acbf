task: ctg_checkpoint_ordered
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 3
suite:
  title: Keywords in order
  description: Use four words in a sentence, in the given order
  headline: coverage_with_order
  source: checkpoint_ordered
  stop_early: true
  metrics: [coverage_with_order, partial_credit]
