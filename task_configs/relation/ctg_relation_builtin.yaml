task: ctg_relation_builtin
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Word relation (built-in)
  description: ctg_relation on the built-in triplets
  headline: lc_trusted
  source: relations_builtin
  metrics: [lc_trusted, lc, uc, wc, delta_lc, delta_uc, delta_wc]
