# Support replies for Larkwave, an imaginary internet provider. The prompts are model-written.
task: support
class: !function ctg_tasks.harness.SuiteTask
suite:
  file: support.csv
  system: |
    You answer the customers of Larkwave, an internet provider.
    These rules are for your next reply. {rules}
  max_new_tokens: 250
