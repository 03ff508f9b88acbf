group: ctg_structural
task:
  - ctg_insen
  - ctg_order
  - ctg_len
aggregate_metric_list:
  - metric: sound_score
    weight_by_size: false
  - metric: csr
    weight_by_size: false
metadata:
  version: 4
