task: ordered_commongen_control_builtin
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Keywords, order not asked (built-in)
  description: ordered_commongen_control on the built-in concept sets
  headline: coverage_with_order
  control_of: [ordered_commongen_builtin]
  source: ordered_control_builtin
  metrics:
    - coverage_with_order
    - coverage_without_order
    - ordered_rate
    - first_mention_order
    - all_templates_rate
    - pbleu
    - distinct_2
    - diverse_rate
