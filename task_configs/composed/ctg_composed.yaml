task: ctg_composed
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Several constraints
  description: Keep two to four constraints in one story
  headline: csr
  source: composed
  metrics: [csr, csr_2, csr_3, csr_4, parts_passed]
