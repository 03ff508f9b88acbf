task: ctg_relation_builtin
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 3
suite:
  title: Word relation (built-in)
  description: ctg_relation on the built-in triplets
  headline: lc
  source: relations_builtin
  metrics: [lc, lc_trusted, uc, wc, delta_lc, delta_uc, delta_wc]
