task: ctg_ladder_long
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 1
suite:
  title: Long constraint ladder
  description: Keep from 32 to 96 constraints in one story
  headline: csr
  source: ladder_long
  prompt: >
    Write a short story. {rules}


    Any inflection of a word counts, such as a plural or a past tense. Count sentences from the start
    of the story, and leave a blank line between paragraphs. Reply with the story alone.
  max_new_tokens: 2048
  metrics: [csr, constraints_held, parts_passed, csr_32, csr_48, csr_64, csr_96]
