task: "NAME"
class: !function ctg_tasks.harness.SuiteTask
metadata:
  version: 1  # raise it when a change should keep old scores apart from new ones
suite:
  format: 1
  description: Put one of our words in a given sentence

  # One prompt for every value of a range, with `draws` different words each.
  constraint:
    kind: word_in_sentence
    word: {draw: [harbor, lantern, meadow, ticket, whistle, ladder]}  # or {draw: words.txt}
    sentence: {from: 1, to: 5}                                        # or {each: [1, 3, 5]}
  draws: 4

  # Or, in place of `constraint` and `draws`, one prompt a row of a CSV, .xlsx or JSON Lines file,
  # with columns such as prompt, must, banned, min_sentences and max_words:
  # file: items.csv

  # system: "You answer our customers. {rules}"
  # prompt: "Write a bedtime story. Rule: {constraint}."
  # reading: story  # leave out titles and lead-ins; with your own prompt, the whole reply is judged
  # metrics: [csr, partial_credit]
  # max_new_tokens: 300
  # plugins: [my_constraints.py]  # constraint classes of your own
