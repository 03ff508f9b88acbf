task: ctg_checkpoint_len
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 3
suite:
  title: Sentence length
  description: Give one of a story's first three sentences an exact length
  headline: csr
  constraint:
    kind: sentence_length
    sentence: {from: 1, to: 3}
    words: {from: 10, to: 30}
  stop_early: true
  metrics: [csr, partial_credit]
