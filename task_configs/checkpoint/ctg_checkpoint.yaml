group: ctg_checkpoint
task:
  - ctg_checkpoint_insen
  - ctg_checkpoint_order
  - ctg_checkpoint_len
  - ctg_checkpoint_lexical
  - ctg_checkpoint_ordered
aggregate_metric_list:
  - metric: sound_score
    weight_by_size: false
  - metric: invalid_rate
    weight_by_size: false
metadata:
  version: 3
