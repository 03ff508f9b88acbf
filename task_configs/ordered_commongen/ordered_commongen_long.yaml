task: ordered_commongen_long
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: 5 to 8 keywords in order
  description: Use five to eight concepts in the given order
  headline: coverage_with_order
  source: ordered_long
  metrics:
    - coverage_with_order
    - coverage_without_order
    - ordered_rate
    - first_mention_order
    - pbleu
    - distinct_2
    - diverse_rate
    - coverage_with_order_5
    - coverage_with_order_6
    - coverage_with_order_7
    - coverage_with_order_8
