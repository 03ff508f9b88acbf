"""Fine-tune a small chat model on generated prompts, and find its best checkpoint.

    python examples/finetune.py OUTPUT_FOLDER

docs/how-to/compare-checkpoints.md has the result, and how long it takes.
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

from ctg_tasks.results import compare_steps, report
from ctg_tasks.training import CTGCallback, training_prompts

IGNORED = -100
BATCH_SIZE = 4


def encode(row, tokenizer):
    """Token ids, with the loss on the answer alone."""
    prompt = tokenizer.apply_chat_template(row["prompt"], add_generation_prompt=True)["input_ids"]
    answer = [*tokenizer.encode(row["completion"][0]["content"]), tokenizer.eos_token_id]
    return {"input_ids": prompt + answer, "labels": [IGNORED] * len(prompt) + answer}


def fine_tune(model_name, output, steps, limit):
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.float32)
    rows = training_prompts(steps * BATCH_SIZE, answers=True, chat=True)
    every = max(1, steps // 3)
    callback = CTGCallback(every_n_steps=every, limit=limit, batch_size=48)
    Trainer(
        model=model,
        args=TrainingArguments(
            output_dir=str(output),
            max_steps=steps,
            per_device_train_batch_size=BATCH_SIZE,
            learning_rate=3e-5,
            lr_scheduler_type="constant",
            logging_steps=10,
            save_steps=every,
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
    parser.add_argument("--steps", type=int, default=24)
    parser.add_argument("--limit", type=int, default=32, help="prompts of each task")
    args = parser.parse_args()
    fine_tune(args.model, args.output, args.steps, args.limit)

    runs = args.output / "ctg"
    steps = compare_steps(runs)
    for step, score in steps.scores.items():
        print(f"step {step}: {score:.3f}{' (best)' * (step == steps.best)}")
    report(runs, args.output / "report.html")
    print(f"The report, with the curves, is in {args.output / 'report.html'}")


if __name__ == "__main__":
    main()
