task: ctg_checkpoint_insen
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 3
suite:
  title: Word in a given sentence
  description: Put a word in one of a story's first three sentences
  headline: csr
  source: checkpoint_insen
  stop_early: true
  metrics: [csr]
