task: ctg_checkpoint_ordered
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 1
suite:
  description: Use four words in a sentence, in the given order
  source: checkpoint_ordered
  stop_early: true
  metrics: [coverage_with_order, partial_credit]
