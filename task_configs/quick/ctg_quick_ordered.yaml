task: ctg_quick_ordered
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 2
suite:
  title: Keywords in order
  description: The first 240 prompts of ordered_commongen_builtin
  headline: coverage_with_order
  based_on: ordered_commongen_builtin
  first: 240
