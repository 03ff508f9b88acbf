task: ctg_len
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Sentence length
  description: Give one sentence of a story an exact length
  headline: csr
  constraint:
    kind: sentence_length
    sentence: {from: 1, to: 10}
    words: {from: 10, to: 30}
  metrics: [csr, csr_pm1, csr_pm2, csr_pm3, pearson, sentence_missing_rate, avg_sentences]
