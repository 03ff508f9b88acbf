"""Train a small model against the reward, in rounds of sampling and fine-tuning on the best.

    python examples/train_on_reward.py OUTPUT_FOLDER

It needs `pip install trl`. docs/training.md has the result, and how long it takes.
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, PrinterCallback, set_seed
from trl import SFTConfig, SFTTrainer

from ctg_tasks.training import reward, training_prompts

PROMPTS_A_ROUND, SAMPLES_A_PROMPT, TEST_PROMPTS = 16, 6, 64
MAX_TOKENS = 30
# The template's own system message would double the work on each prompt.
SYSTEM = {"role": "system", "content": "Be brief."}


@torch.inference_mode()
def write(model, tokenizer, rows, samples):
    """So many scored answers to each prompt. A single one is greedy."""
    chats = [[SYSTEM, *row["prompt"]] for row in rows]
    inputs = tokenizer.apply_chat_template(
        chats, add_generation_prompt=True, padding=True, return_tensors="pt"
    ).to(model.device)
    # A prompt is read once for all its samples.
    start = {name: values[:, :-1] for name, values in inputs.items()}
    positions = (start["attention_mask"].cumsum(1) - 1).clamp(min=0)
    cache = model.eval()(**start, position_ids=positions, use_cache=True, logits_to_keep=1)
    cache.past_key_values.batch_repeat_interleave(samples)
    tokens = model.generate(
        **{name: values.repeat_interleave(samples, 0) for name, values in inputs.items()},
        past_key_values=cache.past_key_values,
        use_cache=True,
        max_new_tokens=MAX_TOKENS,
        do_sample=samples > 1,
    )[:, inputs["input_ids"].shape[1] :]
    texts = tokenizer.batch_decode(tokens, skip_special_tokens=True)
    asked = [row for row in rows for _ in range(samples)]
    constraints, prompts = ([row[key] for row in asked] for key in ("constraint", "prompt"))
    rewards = reward(texts, constraints, prompts=prompts)
    return [
        row | {"answer": text, "reward": earned, "ended": tokenizer.eos_token_id in own}
        for row, text, earned, own in zip(asked, texts, rewards, tokens.tolist(), strict=True)
    ]


def best_of(answers):
    """Each prompt's best answer, of those that ended and earned something."""
    for start in range(0, len(answers), SAMPLES_A_PROMPT):
        own = answers[start : start + SAMPLES_A_PROMPT]
        best = max(own, key=lambda row: row["reward"] * row["ended"])
        if best["reward"] * best["ended"]:
            turn = {"role": "assistant", "content": best["answer"]}
            yield {"prompt": [SYSTEM, *best["prompt"]], "completion": [turn]}


def train(model_name, output, rounds):
    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(model_name, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(model_name, dtype=torch.float32)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    count = TEST_PROMPTS + rounds * PROMPTS_A_ROUND
    rows = training_prompts(count, kinds="keywords,ordered_keywords", chat=True)
    test, rows = rows[:TEST_PROMPTS], rows[TEST_PROMPTS:]
    output.mkdir(parents=True, exist_ok=True)

    def record(name, answers):
        (output / f"{name}.json").write_text(json.dumps(answers, indent=1))
        print(f"{name}: mean reward {fmean(row['reward'] for row in answers):.3f}", flush=True)

    record("before", write(model, tokenizer, test, 1))
    for number in range(rounds):
        asked = rows[number * PROMPTS_A_ROUND : (number + 1) * PROMPTS_A_ROUND]
        answers = write(model, tokenizer, asked, SAMPLES_A_PROMPT)
        record(f"round-{number:02}", answers)
        if not (best := list(best_of(answers))):
            continue
        settings = SFTConfig(
            output,
            seed=number,
            num_train_epochs=1,
            per_device_train_batch_size=8,
            bf16=False,
            gradient_checkpointing=False,
            save_strategy="no",
            disable_tqdm=True,
        )
        trainer = SFTTrainer(
            model,
            settings,
            train_dataset=Dataset.from_list(best),
            processing_class=tokenizer,
            optimizers=(optimizer, torch.optim.lr_scheduler.ConstantLR(optimizer, 1)),
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train()
    record("after", write(model, tokenizer, test, 1))
    model.save_pretrained(output / "model")
    tokenizer.save_pretrained(output / "model")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--rounds", type=int, default=24)
    arguments = parser.parse_args()
    train(arguments.model, arguments.output, arguments.rounds)
