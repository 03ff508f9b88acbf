task: ctg_checkpoint_order
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 3
suite:
  title: Word order
  description: Use one word before another in a story's first three sentences
  headline: csr
  source: checkpoint_order
  prompt: "Generate a story with the constraint: within its first 3 sentences, {constraint}."
  stop_early: 3
  metrics: [csr, partial_credit]
