group: ctg_checkpoint
task:
  - ctg_checkpoint_insen
  - ctg_checkpoint_order
  - ctg_checkpoint_len
  - ctg_checkpoint_lexical
  - ctg_checkpoint_ordered
metadata:
  version: 1
