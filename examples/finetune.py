"""Fine-tune a small model on generated prompts, and watch its scores move.

    python examples/finetune.py OUTPUT_FOLDER

It takes about twelve minutes on one CPU core. docs/training.md has the result.
"""

import argparse
from pathlib import Path

import torch
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    DataCollatorForSeq2Seq,
    Trainer,
    TrainingArguments,
)

from ctg_tasks.results import compare, report
from ctg_tasks.training import CTGCallback, training_prompts

IGNORED = -100


def encode(row, tokenizer):
    """Token ids, with the loss on the answer alone."""
    prompt = tokenizer.apply_chat_template(
        row["prompt"], add_generation_prompt=True, return_dict=True
    )["input_ids"]
    answer = tokenizer.encode(row["completion"][0]["content"], add_special_tokens=False)
    answer.append(tokenizer.eos_token_id)
    return {"input_ids": prompt + answer, "labels": [IGNORED] * len(prompt) + answer}


def fine_tune(model_name, output, steps, limit):
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.float32)
    batch_size = 4
    # The kinds with short answers, which a CPU can train on and score in minutes.
    kinds = ["keywords", "ordered_keywords", "word_order"]
    rows = training_prompts(steps * batch_size, kinds=kinds, chat=True, answers=True)
    callback = CTGCallback(
        tasks="ctg_quick_lexical,ctg_quick_order",
        every_n_steps=max(1, steps // 3),
        limit=limit,
        batch_size=32,
        gen_kwargs={"max_gen_toks": 64},
    )
    Trainer(
        model=model,
        args=TrainingArguments(
            output_dir=str(output),
            max_steps=steps,
            per_device_train_batch_size=batch_size,
            learning_rate=5e-5,
            logging_steps=10,
            save_only_model=True,
            dataloader_pin_memory=False,
            report_to="none",
        ),
        train_dataset=[encode(row, tokenizer) for row in rows],
        data_collator=DataCollatorForSeq2Seq(tokenizer),
        processing_class=tokenizer,
        callbacks=[callback],
    ).train()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--limit", type=int, default=60, help="prompts of each task")
    args = parser.parse_args()
    fine_tune(args.model, args.output, args.steps, args.limit)

    runs = args.output / "ctg"
    for change in compare(runs / "step-0", runs / f"step-{args.steps}").changes:
        print(
            f"{change.task}/{change.metric}: {change.a:.3f} -> {change.b:.3f}, "
            f"change {change.difference:+.3f} [{change.low:+.3f}, {change.high:+.3f}], "
            f"p = {change.p_value:.2g}"
        )
    report(runs, args.output / "report.html")
    print(f"The report, with the curves, is in {args.output / 'report.html'}")


if __name__ == "__main__":
    main()
