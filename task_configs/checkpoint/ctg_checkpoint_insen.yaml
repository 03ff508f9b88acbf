task: ctg_checkpoint_insen
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 1
suite:
  description: Put a word in one of a story's first three sentences
  source: checkpoint_insen
  stop_early: true
  metrics: [csr]
