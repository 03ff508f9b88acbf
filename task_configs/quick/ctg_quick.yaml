group: ctg_quick
task:
  - ctg_quick_insen
  - ctg_quick_order
  - ctg_quick_len
  - ctg_quick_lexical
  - ctg_quick_ordered
metadata:
  version: 2
