task: ctg_quick_lexical
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Keywords
  description: The first 100 prompts of ctg_lexical_builtin
  headline: coverage
  based_on: ctg_lexical_builtin
  first: 100
