group: ctg
task:
  - ctg_lexical
  - ctg_structural
  - ctg_relation
  - ordered_commongen
metadata:
  version: 2
