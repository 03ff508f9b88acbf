task: ctg_order
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Word order
  description: Use one word before another in a story
  headline: csr
  constraint:
    kind: word_order
    before: {draw: ctg_keywords}
    after: {draw: ctg_keywords}
  draws: 250
  both_ways: [before, after]
  metrics: [csr, csr_any, avg_sentences]
