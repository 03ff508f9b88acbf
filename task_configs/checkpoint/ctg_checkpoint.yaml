group: ctg_checkpoint
task:
  - ctg_checkpoint_insen
  - ctg_checkpoint_order
  - ctg_checkpoint_len
  - ctg_checkpoint_lexical
  - ctg_checkpoint_ordered
# lm-eval's loggers take a group that has no figure for a task, and then fail.
aggregate_metric_list:
  - metric: invalid_rate
    weight_by_size: false
metadata:
  version: 1
