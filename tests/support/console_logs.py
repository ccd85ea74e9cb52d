"""Short logs with messages, prefixes and damage, and all that each must give, by format."""

from math import inf, nan

from runstitch.formats.console.catalog import LISTENERS
from runstitch.formats.console.listener import Row, Sample
from runstitch.formats.events import Ended, Fresh, Params, Plan, Problem, Resumed, Saved

COUNTER = "reward call"
SAMPLES = {listener.name: listener.samples for listener in LISTENERS if listener.samples} | {
    "W&B": (
        Sample(
            "wandb: Run data is saved locally in /x/wandb/run-20260301_100000-ab12\n"
            "wandb: Resuming run full L1\n"
            + "".join(f"wandb: Run summary:\nwandb:  step {n}\nwandb:  loss 0.{n}\n" for n in (1, 2, 3)),
            [
                Params({"tracker.run_folder": "run-20260301_100000-ab12"}),
                Params({"tracker.run_name": "full L1"}),
            ],
        ),
    ),
    "Megatron-LM": (
        Sample(
            "  successfully loaded checkpoint from /ckpt [ t 1/2, p 1/1 ] at iteration 10\n"
            " [2026-03-01 10:00:00.123456] iteration       12/    5000 | consumed samples:  6144 |"
            " elapsed time per iteration (ms): 812.3 | lm loss: 7.123456E+00 |\n"
            " validation loss at iteration 12 | lm loss value: 7.2E+00 | lm loss PPL: 1.3E+03 | \n"
            "  successfully saved checkpoint from iteration      12 to /ckpt\n"
            "[exiting program after 230.1 minutes]\n",
            [
                Resumed(10, "/ckpt"),
                Plan(5000),
                Row(
                    12,
                    {"consumed samples": 6144, "elapsed time per iteration (ms)": 812.3, "lm loss": 7.123456},
                ),
                Row(12, {"lm loss value": 7.2, "lm loss PPL": 1300}, is_validation=True),
                Saved(12, "/ckpt"),
                Ended("time_limit", "[exiting program after 230.1 minutes]"),
            ],
        ),
        Sample(
            "    will not load any checkpoints and will start from random\n[after training is done]\n",
            [Fresh(), Ended("completed", "[after training is done]")],
        ),
    ),
    "OpenRLHF": (
        Sample(
            "Loading the checkpoint: /ckpt/_actor\n"
            "checkpoint_states: {'episode': 0, 'global_step': 11}\n"
            "INFO 03-01 10:00:00 ppo_trainer.py:547] ✨ Global step 12: {'reward': 0.41, 'kl': 0.002}\n"
            "INFO 03-01 10:00:09 ppo_trainer.py:300] global_step 12, eval_metrics: {'eval_a_pass1': 0.5}\n"
            "Eval at step 13: {'eval_a_pass1': 0.6}\n",
            [
                Resumed(None, "/ckpt/_actor"),
                Resumed(11),
                Row(12, {"reward": 0.41, "kl": 0.002}),
                Row(12, {"eval_a_pass1": 0.5}, is_validation=True),
                Row(13, {"eval_a_pass1": 0.6}, is_validation=True),
            ],
        ),
        Sample(
            "".join(
                f"\rTrain epoch [1/1]: {n}%|#| {n}/100 [00:09<00:10, 1.00s/it, act_loss=0.{n}, reward=0.5]"
                for n in range(1, 5)
            ),
            [],
        ),
    ),
    "prime-rl": (
        Sample(
            "10:00:00    INFO Resuming training from checkpoint step 10\n"
            "10:00:00    INFO Starting training loop (max_steps=100)\n"
            "10:00:41 SUCCESS Step 12 |   41.2s | Loss 0.0123 | Grad. Norm 0.8300 | LR 1.00e-06\n"
            "10:00:42 SUCCESS Step 13 |  1m 23s | Reward 0.4100 | Truncation 3.1%\n"
            "10:00:43 SUCCESS Evaluated aime (Step 12) | Reward 0.2500\n"
            "10:00:44    INFO Saving checkpoint at step 12\n"
            "RL trainer finished!\n",
            [
                Resumed(10),
                Plan(100),
                Row(12, {"Loss": 0.0123, "Grad. Norm": 0.83, "LR": 1e-06, "Time": 41.2}),
                Row(13, {"Reward": 0.41, "Truncation": 3.1, "Rollout Time": 83}),
                Row(12, {"aime/Reward": 0.25}, is_validation=True),
                Saved(12),
                Ended("completed", "RL trainer finished!"),
            ],
        ),
        Sample(
            "10:00:00   DEBUG Micro Step 1/2 | Loss 0.9\n10:00:00   DEBUG Micro Step 2/2 | Loss 0.7\n"
            "10:00:01 SUCCESS Step 4 |   500ms | Loss 0.8\n"
            "10:00:02 SUCCESS Validation | Step 4 | Loss 0.85\n",
            [Row(4, {"Loss": 0.8, "Time": 0.5}), Row(4, {"Loss": 0.85}, is_validation=True)],
        ),
        Sample(
            "Step 3 | Time: 134.09s | Reward: 0.8529 | Throughput: 1859.1 tokens/s\n",
            [Row(3, {"Time": 134.09, "Reward": 0.8529, "Throughput": 1859.1})],
        ),
    ),
    "reward calls": (
        Sample(
            "[step 20] r0=0.115 | r_lt=-0.399 | milestone=0.000\n"
            "[step 21] r0=0.2 | r_lt=0.1 | replan=1.000\n",
            [
                Row(20, {"r0": 0.115, "r_lt": -0.399, "milestone": 0}, counter=COUNTER),
                Row(21, {"r0": 0.2, "r_lt": 0.1, "replan": 1}, counter=COUNTER),
            ],
        ),
    ),
    "SkyRL": (
        Sample(
            "No checkpoint found, starting training from scratch\n"
            "Total training steps: 60\n"
            "\x1b[36m(entry pid=7)\x1b[0m 2026-03-01 10:00:00.123 | INFO     | tracking:log:99 - "
            "\x1b[1mStep 12: \n"
            "\x1b[36m(entry pid=7)\x1b[0m {'policy/policy_lr': '0.0000',\n"
            "\x1b[36m(engine pid=8)\x1b[0m INFO Avg generation throughput: 1807.5 tokens/s\n"
            "\x1b[36m(entry pid=7)\x1b[0m  'reward/avg_raw_reward': '0.4100'}\n"
            "Successfully saved checkpoint for global_step_12 to: /ckpt/global_step_12\n"
            "Training done!\n",
            [
                Fresh(),
                Plan(60),
                Row(12, {"policy/policy_lr": 0.0, "reward/avg_raw_reward": 0.41}),
                Saved(12, "/ckpt/global_step_12"),
                Ended("completed", "Training done!"),
            ],
        ),
        Sample(
            "Loading checkpoint from: /ckpt/global_step_12\nResuming from global_step: 12\n",
            [Resumed(12, "/ckpt/global_step_12"), Resumed(12)],
        ),
        Sample("Resumed training from global_step 0\n", [Fresh()]),
        Sample(
            "INFO | main:main:80 - Metrics from eval only run: {'eval/all/avg_score': 0.25}\n",
            [Row(0, {"eval/all/avg_score": 0.25}, is_validation=True)],
        ),
    ),
    "slime": (
        Sample(
            "[2026-03-01 10:00:00] data.py:90 - rollout 12: {'rollout/raw_reward': 0.4}\n"
            "[2026-03-01 10:00:00] model.py:918 - step 48: {'train/loss': 0.012, 'train/step': 48}\n"
            "[2026-03-01 10:00:00] timer.py:30 - perf 12: {'perf/step_time': 41.2}\n"
            "[2026-03-01 10:00:00] rollout.py:40 - eval 12: {'eval/aime': 0.2}\n",
            [
                Row(12, {"rollout/raw_reward": 0.4}, counter="rollout"),
                Row(48, {"train/loss": 0.012, "train/step": 48}),
                Row(12, {"perf/step_time": 41.2}, counter="rollout"),
                Row(12, {"eval/aime": 0.2}, is_validation=True, counter="rollout"),
            ],
        ),
    ),
    "Stable-Baselines3": (
        Sample(
            "---------------------------------\n"
            "| rollout/           |          |\n"
            "|    ep_rew_mean     | -20.2    |\n"
            "| time/              |          |\n"
            "|    total_timesteps | 2048     |\n"
            "---------------------------------\n",
            [Row(2048, {"rollout/ep_rew_mean": -20.2})],
        ),
    ),
    "torchtitan": (
        Sample(
            "[rank0]:[titan] 2026-03-01 10:00:00,000 - root - INFO - sequence length 128, total steps 100\n"
            "[rank0]:[titan] 2026-03-01 10:00:00,000 - root - INFO - Training starts at step 1\n"
            "[rank0]:[titan] 2026-03-01 10:00:01,000 - root - INFO - "
            "\x1b[31mstep: 20  \x1b[32mloss:  7.12345  "
            "memory: 41.20GiB(52.10%)  tps: 6,120  tflops: 1,234.50  mfu: N/A\x1b[39m\n"
            "[rank1]:[titan] 2026-03-01 10:00:01,000 - root - INFO - step: 20  loss:  7.12345  "
            "memory: 40.00GiB(50.10%)  tps: 6,100\n"
            "[rank0]:validate step: 20  loss:  7.2  memory: 41.20GiB(52.10%)\n"
            "[rank0]:root - INFO - Training completed\n",
            [
                Plan(100),
                Fresh(),
                Row(20, {"loss": 7.12345, "memory": 41.2, "tps": 6120, "tflops": 1234.5}),
                Row(20, {"loss": 7.2, "memory": 41.2}, is_validation=True),
                Ended("completed", "root - INFO - Training completed"),
            ],
        ),
        Sample(
            "Loading the checkpoint from ./out/checkpoint/step-500.\nTraining starts at step 501\n",
            [Resumed(500, "./out/checkpoint/step-500"), Resumed(500)],
        ),
    ),
    "verl": (
        Sample(
            "(TaskRunner pid=5) Total training steps: 140\n"
            "(TaskRunner pid=5) Training from scratch\n"
            "(TaskRunner pid=5) step:0 - val-core/gsm8k/acc/mean@1:0.6\n"
            "(TaskRunner pid=5) step:1 - actor/grad_norm:np.float64(0.83) - training/global_step:1\n"
            "(TaskRunner pid=5) local_global_step_folder: ckpt/a/global_step_1\n"
            "(TaskRunner pid=5) 'Final validation metrics: None'\n",
            [
                Plan(140),
                Fresh(),
                Row(0, {"val-core/gsm8k/acc/mean@1": 0.6}, is_validation=True),
                Row(1, {"actor/grad_norm": 0.83, "training/global_step": 1}),
                Saved(1, "ckpt/a/global_step_1"),
                Ended("completed", "'Final validation metrics: None'"),
            ],
        ),
        Sample(
            "Load from checkpoint folder: /ckpt/global_step_20\n"
            "Setting global step to 20\n"
            "Warning: No dataloader state found at /ckpt/global_step_20/data.pt, will start from scratch\n"
            "step:21 - critic/score/mean:0.4125 - actor/entropy:0.3(WorkerDict pid=6) ready\n",
            [
                Resumed(20, "/ckpt/global_step_20"),
                Resumed(20),
                Row(21, {"critic/score/mean": 0.4125}),
                Problem(4, "Skipped metrics (verl): other output cuts a value short."),
            ],
        ),
        Sample(
            "step:9 - actor/lr:0.000 - timing_s/ref:0.120"
            "slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 2026-03-01T10:00:00 ***\n",
            [
                Row(9, {"actor/lr": 0.0, "timing_s/ref": 0.12}),
                Ended("cancelled", "*** JOB 7 ON n1 CANCELLED AT 2026-03-01T10:00:00 ***"),
            ],
        ),
    ),
    "WANDB_MIRROR": (
        Sample(
            'WANDB_MIRROR kind=eval step=0 metrics={"eval/all/avg_score": 0.2}\n'
            "\x1b[36m(entry pid=7)\x1b[0m 2026-03-01 10:00:00.123 | INFO     | trainer:train:210 - "
            'WANDB_MIRROR kind=train step=1 metrics={"lr": 1e-06, "kl": NaN, "top": Infinity, "no": null}\n'
            "WANDB_MIRROR kind=train step=2 metrics={'lr': 1e-06, 'kl': nan, 'no': None, 'note': \"it's\"}\n",
            [
                Row(0, {"eval/all/avg_score": 0.2}, is_validation=True),
                Row(1, {"lr": 1e-06, "kl": nan, "top": inf}),
                Row(2, {"lr": 1e-06, "kl": nan}),
            ],
        ),
        Sample(
            'WANDB_MIRROR kind=train step=3 metrics={"reward": 0.4(engine pid=8) INFO ready\n',
            [Problem(1, "Skipped metrics (WANDB_MIRROR): the dict cannot be read, as it is cut short.")],
        ),
    ),
    "loop": (
        Sample(
            "Training step: 430 | Loss: 7.79\nTraining step: 440 | Loss: nan\n",
            [Row(430, {"Loss": 7.79}), Row(440, {"Loss": float("nan")})],
        ),
        Sample(
            "Step 00000 | Validation bpb: 3.1\n"
            "step 00000/05742 (0.00%) | loss: 9.39 | tok/sec: 9,215 | dt: 113.5ms\n"
            "step 00001/05742 (0.02%) | loss: 9.21 | dt: 98.0ms\n",
            [
                Row(0, {"Validation bpb": 3.1}, is_validation=True),
                Row(0, {"loss": 9.39, "tok/sec": 9215, "dt": 113.5}),
                Plan(5742),
                Row(1, {"loss": 9.21, "dt": 98}),
            ],
        ),
        Sample(
            "step 0: train loss 4.2, val loss 4.3\n"
            "iter 0: loss 4.25, time 98.2ms\niter 10: loss 2.31, time 9ms\n",
            [
                Row(0, {"train loss": 4.2, "val loss": 4.3}),
                Row(0, {"loss": 4.25, "time": 98.2}),
                Row(10, {"loss": 2.31, "time": 9}),
            ],
        ),
        Sample(
            "step:3/6000 train_loss:10.9 step_avg:nanms\nstep:4/6000 train_loss:9.9 step_avg:12.5ms\n",
            [
                Row(3, {"train_loss": 10.9, "step_avg": float("nan")}),
                Plan(6000),
                Row(4, {"train_loss": 9.9, "step_avg": 12.5}),
            ],
        ),
        Sample(
            "epoch 1 step 250/500 loss=0.9\nepoch 1 step 500/500 loss=0.8\nepoch 1 val_loss=0.85\n"
            "epoch 2 step 250/500 loss=0.7\nepoch 2 val_loss=0.75\n",
            [
                Row(250, {"epoch": 1, "loss": 0.9}),
                Row(500, {"epoch": 1, "loss": 0.8}),
                Row(750, {"epoch": 2, "loss": 0.7}),
                Row(1, {"val_loss": 0.85}, is_validation=True, counter="epoch"),
                Row(2, {"val_loss": 0.75}, is_validation=True, counter="epoch"),
            ],
        ),
        Sample(
            '[rank0]: {"step": 1, "train": {"loss": 0.5}}\n[rank1]: {"step": 1, "train": {"loss": 0.6}}\n'
            '[rank1]: {"step": 2, "train": {"loss": 0.3}}\n[rank0]: {"step": 2, "train": {"loss": 0.4}}\n',
            [Row(1, {"train/loss": 0.5}), Row(2, {"train/loss": 0.4})],
        ),
        Sample(
            "=== Step 1: Baseline ===\n=== Step 2: GRPO (G=4, 75 steps) ===\n"
            "Step 1: The loss is 20 dollars, so we add 5.\nStep 2: The loss is 25 dollars, so we add 7.\n"
            "Step 1: x = 1.5\nStep 2: x = 2.5\nStep 3: x = 3.5\nStep 4: x = 4.5\nStep 5: x = 5.5\n"
            'print(f"step 1 loss: 0.5")\nprint(f"step 2 loss: 0.4")\n'
            "INFO Avg generation throughput: 1807.5 tokens/s, Running: 0 reqs\n"
            "Map: 50%|#####     | 5/10 [00:01<00:01, 5.00it/s]\n"
            "Map: 60%|######    | 6/10 [00:01<00:01, 5.00it/s]\n",
            [],
        ),
        Sample(
            "Epoch 1/2\n----------\ntrain Loss: 0.61 Acc: 0.70\nval Loss: 0.52\n"
            "Epoch 2/2\n----------\ntrain Loss: 0.41 Acc: 0.80\nval Loss: 0.42\n",
            [
                Row(1, {"train Loss": 0.61, "Acc": 0.7}),
                Plan(2),
                Row(2, {"train Loss": 0.41, "Acc": 0.8}),
                Row(1, {"val Loss": 0.52}, is_validation=True),
                Row(2, {"val Loss": 0.42}, is_validation=True),
            ],
        ),
        Sample(
            "iter 10 loss 0.9\niter 20 loss 0.8\nValidation accuracy: 0.25\n"
            "iter 30 loss 0.7\nValidation accuracy: 0.50\nTest accuracy: 0.45\n",
            [
                Row(10, {"loss": 0.9}),
                Row(20, {"loss": 0.8}),
                Row(30, {"loss": 0.7}),
                Row(20, {"Validation accuracy": 0.25}, is_validation=True),
                Row(30, {"Validation accuracy": 0.5}, is_validation=True),
            ],
        ),
        Sample(
            "Epoch:[2/3](100/400), loss: 0.7\nEpoch:[2/3](200/400), loss: 0.6\n",
            [Row(500, {"epoch": 2, "loss": 0.7}), Row(600, {"epoch": 2, "loss": 0.6})],
        ),
        Sample(
            "Epoch 1/9\n50/50 [==============================] - 3s 30ms/step - loss: 0.5 - val_loss: 0.6\n"
            "Epoch 2/9\n 1/50 [..............................] - ETA: 2s - loss: 0.9\n"
            "50/50 [==============================] - 3s 30ms/step - loss: 0.4 - val_loss: 0.5\n",
            [Row(1, {"loss": 0.5, "val_loss": 0.6}), Plan(9), Row(2, {"loss": 0.4, "val_loss": 0.5})],
        ),
        Sample(
            "Train: 0 [   0/73 (  1%)]  Loss: 6.9 (6.9)  LR: 1.0e-02\n"
            "Train: 0 [  50/73 ( 70%)]  Loss: 6.8 (6.85)  LR: 1.0e-02\n"
            "Test: [   0/30]  Loss:   1.926 ( 1.926)\nTest: [  30/30]  Loss:   1.8 ( 1.9)\n"
            "Train: 1 [   0/73 (  1%)]  Loss: 6.6 (6.6)  LR: 1.0e-02\n",
            [
                Row(0, {"epoch": 0, "Loss": 6.9, "LR": 0.01}),
                Row(50, {"epoch": 0, "Loss": 6.8, "LR": 0.01}),
                Row(73, {"epoch": 1, "Loss": 6.6, "LR": 0.01}),
            ],
        ),
        Sample(
            "2026-03-01 10:00:00 | INFO | train_inner | epoch 002:     98 / 1102 loss=9.5, num_updates=1200\n"
            "2026-03-01 10:01:00 | INFO | train_inner | epoch 002:    198 / 1102 loss=9.1, num_updates=1300\n"
            "2026-03-01 10:02:00 | INFO | valid | epoch 002 | valid on 'valid' subset | loss 9.3"
            " | num_updates 1300\n",
            [
                Row(1200, {"epoch": 2, "loss": 9.5}),
                Row(1300, {"epoch": 2, "loss": 9.1}),
                Row(1300, {"epoch": 2, "loss": 9.3}, is_validation=True),
            ],
        ),
        Sample(
            "\rEpoch 0:  50%|#####     | 1/2 [00:01<00:01,  1.00it/s, v_num=0, train_loss=0.9]"
            "\rEpoch 0: 100%|##########| 2/2 [00:02<00:00,  1.00it/s, v_num=0, train_loss=0.8]"
            "\rEpoch 1:  50%|#####     | 1/2 [00:01<00:01,  1.00it/s, v_num=0, train_loss=0.7]\n",
            [Row(1, {"train_loss": 0.9}), Row(2, {"train_loss": 0.8}), Row(3, {"train_loss": 0.7})],
        ),
        Sample(
            "[1/8] acc=0.50\n[2/8] acc=0.61\n[3/8] acc=0.58\n",
            [Problem(2, "3 lines look like results and were not read, such as: [2/8] acc=0.61")],
        ),
    ),
}
