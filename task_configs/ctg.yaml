group: ctg
task:
  - ctg_lexical
  - ctg_structural
  - ctg_relation
  - ordered_commongen
aggregate_metric_list:
  - metric: sound_score
    weight_by_size: false
  - metric: invalid_rate
    weight_by_size: false
metadata:
  version: 4
