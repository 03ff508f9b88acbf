task: ordered_commongen
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Keywords in order
  description: Use four concepts in the given order
  headline: coverage_with_order
  source: ordered
  metrics:
    - coverage_with_order
    - coverage_without_order
    - ordered_rate
    - first_mention_order
    - all_templates_rate
    - pbleu
    - distinct_2
    - diverse_rate
