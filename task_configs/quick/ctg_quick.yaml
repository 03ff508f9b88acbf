group: ctg_quick
task:
  - ctg_quick_insen
  - ctg_quick_order
  - ctg_quick_len
  - ctg_quick_lexical
  - ctg_quick_ordered
# lm-eval's loggers take a group that has no figure for a task, and then fail.
aggregate_metric_list:
  - metric: invalid_rate
    weight_by_size: false
metadata:
  version: 2
