task: ctg_quick_ordered
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Keywords in order
  description: The first 240 prompts of ordered_commongen_builtin
  headline: coverage_with_order
  based_on: ordered_commongen_builtin
  first: 240
  metrics:
    - coverage_with_order
    - coverage_without_order
    - ordered_rate
    - first_mention_order
    - pbleu
    - distinct_2
    - diverse_rate
