task: ctg_relation
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Word relation
  description: Join two words by a dependency relation from EWT
  headline: lc_trusted
  source: relations
  metrics: [lc_trusted, lc, uc, wc, delta_lc, delta_uc, delta_wc]
