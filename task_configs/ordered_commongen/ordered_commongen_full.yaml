task: ordered_commongen_full
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Keywords in order (neural)
  description: ordered_commongen with pBLEURT and perplexity
  headline: coverage_with_order
  based_on: ordered_commongen
  metrics:
    - coverage_with_order
    - coverage_without_order
    - ordered_rate
    - first_mention_order
    - all_templates_rate
    - pbleu
    - distinct_2
    - diverse_rate
    - pbleurt
    - perplexity
