task: ctg_insen
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 4
suite:
  title: Word in a given sentence
  description: Put a word in a given sentence of a story
  headline: csr
  constraint:
    kind: word_in_sentence
    word: {draw: ctg_keywords}
    sentence: {from: 1, to: 10}
  draws: 50
  metrics: [csr, csr_pm1, csr_pm2, csr_pm3, csr_only, avg_sentences]
