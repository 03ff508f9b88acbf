task: ctg_conversation
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 1
suite:
  title: Conversation
  description: Keep a rule that was given up to 32 turns earlier
  headline: rule_kept
  source: conversation
  metrics: [
    rule_kept, score_at_0, score_at_2, score_at_8, score_at_32, retention_2, retention_8, retention_32,
    loss_32, old_rule_rate, withdrawn_rule_rate,
  ]
