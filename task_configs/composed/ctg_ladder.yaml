task: ctg_ladder
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 2
suite:
  title: Constraint ladder
  description: Keep from 1 to 24 constraints in one story
  headline: csr
  source: ladder
  prompt: >
    Write a very short story. {rules}


    Any inflection of a word counts, such as a plural or a past tense. Count sentences from the start
    of the story, and leave a blank line between paragraphs. Reply with the story alone.
  max_new_tokens: 512
  metrics: [csr, constraints_held, parts_passed, csr_1, csr_2, csr_3, csr_4, csr_6, csr_8, csr_12, csr_16, csr_24]
