group: ctg
task:
  - ctg_lexical
  - ctg_structural
  - ctg_relation
  - ordered_commongen
# lm-eval's loggers take a group that has no figure for a task, and then fail.
aggregate_metric_list:
  - metric: invalid_rate
    weight_by_size: false
metadata:
  version: 2
