group: ctg_quick
task:
  - ctg_quick_insen
  - ctg_quick_order
  - ctg_quick_len
  - ctg_quick_lexical
  - ctg_quick_ordered
aggregate_metric_list:
  - metric: sound_score
    weight_by_size: false
  - metric: invalid_rate
    weight_by_size: false
metadata:
  version: 4
