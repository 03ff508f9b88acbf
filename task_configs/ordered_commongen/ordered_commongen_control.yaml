task: ordered_commongen_control
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Keywords, order not asked
  description: ordered_commongen without the request for order
  headline: coverage_with_order
  control_of: [ordered_commongen, ordered_commongen_full]
  source: ordered_control
  metrics:
    - coverage_with_order
    - coverage_without_order
    - ordered_rate
    - first_mention_order
    - all_templates_rate
    - pbleu
    - distinct_2
    - diverse_rate
