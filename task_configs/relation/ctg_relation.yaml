task: ctg_relation
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 3
suite:
  title: Word relation
  description: Join two words by a dependency relation from EWT
  headline: lc
  source: relations
  metrics: [lc, lc_trusted, uc, wc, delta_lc, delta_uc, delta_wc]
