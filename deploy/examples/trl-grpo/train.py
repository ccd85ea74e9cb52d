"""GRPO on one CPU core with a tiny random model. Resumes from the newest checkpoint in --output."""

import argparse
import time
from pathlib import Path

from datasets import Dataset
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, set_seed
from transformers.trainer_utils import get_last_checkpoint
from trl import GRPOConfig, GRPOTrainer


def spaces(completions: list[str], **_: object) -> list[float]:
    return [text.count(" ") / 16 for text in completions]


def brevity(completions: list[str], **_: object) -> list[float]:
    time.sleep(0.8)  # A quick machine would finish within the first job, and nothing would resume.
    return [-len(text) / 100 for text in completions]


def sums(firsts: range) -> Dataset:
    return Dataset.from_list([{"prompt": f"{a} + {b} ="} for a in firsts for b in range(10)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--log-every", type=int, default=1)
    parser.add_argument("--eval-every", type=int)
    parser.add_argument("--learning-rate", type=float, default=3e-3)
    parser.add_argument("--report-to", nargs="*", default=[], choices=["tensorboard", "wandb"])
    args = parser.parse_args()

    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2", padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token
    model = GPT2LMHeadModel(GPT2Config(n_layer=2, n_head=2, n_embd=32, n_positions=64))
    config = GRPOConfig(
        output_dir=str(args.output),
        max_steps=args.steps,
        learning_rate=args.learning_rate,
        logging_steps=args.log_every,
        eval_strategy="steps" if args.eval_every else "no",
        eval_steps=args.eval_every,
        save_steps=20,
        save_total_limit=2,
        per_device_train_batch_size=4,
        per_device_eval_batch_size=4,
        num_generations=4,
        max_completion_length=12,
        gradient_checkpointing=False,
        use_cpu=True,
        bf16=False,
        report_to=args.report_to,
    )
    trainer = GRPOTrainer(
        model=model,
        processing_class=tokenizer,
        reward_funcs=[spaces, brevity],
        args=config,
        train_dataset=sums(range(7)),
        eval_dataset=sums(range(7, 8)).take(3),
    )
    trainer.train(resume_from_checkpoint=get_last_checkpoint(args.output))
    trainer.save_state()


if __name__ == "__main__":
    main()
