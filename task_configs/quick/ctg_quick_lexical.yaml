task: ctg_quick_lexical
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 2
suite:
  description: The first 100 prompts of ctg_lexical_builtin
  based_on: ctg_lexical_builtin
  first: 100
