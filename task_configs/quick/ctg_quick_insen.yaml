task: ctg_quick_insen
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Word in a given sentence
  description: The first 100 prompts of ctg_insen
  headline: csr
  based_on: ctg_insen
  first: 100
