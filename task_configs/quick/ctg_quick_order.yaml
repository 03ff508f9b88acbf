task: ctg_quick_order
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Word order
  description: The first 60 prompts of ctg_order
  headline: csr
  based_on: ctg_order
  first: 60
