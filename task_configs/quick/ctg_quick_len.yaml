task: ctg_quick_len
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Sentence length
  description: The first 70 prompts of ctg_len
  headline: csr
  based_on: ctg_len
  first: 70
