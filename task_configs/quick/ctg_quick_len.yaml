task: ctg_quick_len
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 2
suite:
  description: The first 70 prompts of ctg_len
  based_on: ctg_len
  first: 70
