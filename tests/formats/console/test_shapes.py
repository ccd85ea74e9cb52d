"""Curves that are found by their shape, and what is said of the lines that are left unread."""

import tomllib

import msgspec
import pytest

from runstitch.config.reading import CustomFormat
from runstitch.explain.suggested_formats import suggestions
from runstitch.formats.events import Problem, Record
from support.console import only, read
from support.file_readers import points

SERIES = [(100 * n, round(2 / n + 0.001, 3), round(n / 9, 3)) for n in range(1, 7)]
BAR = "\rtrain: 50%|##  | {0}/900 [00:09<00:09, 1.00it/s, loss={1}, reward={2}]"
SYNTAXES = {
    "pairs": "step {0} | loss {1} | reward {2}\n",
    "no-break spaces": "step\xa0{0} | loss:\xa0{1} | reward\u202f{2}\n",
    "any name": "t={0} loss={1} reward={2}\n",
    "a generation": "gen {0}: loss {1}, reward {2}\n",
    "the counter last": "loss={1} reward={2} n={0}\n",
    "a bracket": "[{0}] loss {1} reward {2}\n",
    "a number and a colon": "{0}: loss {1}, reward {2}\n",
    "the unit after the count": "at {0} steps: loss={1} reward={2}\n",
    "an ordinal": "current step: {0}th step\nloss:{1} reward:{2}\n",
    "names with slashes": "step {0} loss/reward: {1}/{2}\n",
    "glog": "I0207 23:21:30.859982 15437 solver.cpp:243] Iteration {0}, loss = {1}, reward = {2}\n",
    "a block with a list": "Result:\n  loss: {1}\n  errors:\n  - 0.5\n  reward: {2}\n  iteration: {0}\n",
    "a verb each": "step is [{0}/900], loss is {1}, reward is {2}\n",
    "glued": "Step{0} loss:{1} reward:{2}\n",
    "meters": "iter {0}  loss {1} (6.95)  reward {2} (0.50)\n",
    "a remark": "step {0} loss {1} reward {2} -- this is the best of them so far\n",
    "the next line": "step {0} loss {1}\nreward: {2}\n",
    "a block": "###\n  Learning iteration {0}/900\n\n     loss: {1}\n   reward: {2}\n---\n",
    "a block with its counter": "Result:\n  loss: {1}\n  note: ok\n  reward: {2}\n  iteration: {0}\n",
    "a key a line": "step: {0}\nloss: {1}\nreward: {2}\n",
    "aligned": "-------\nloss       {1}\nIteration  {0}\nreward     {2}\n-------\n",
    "a ruled table": "---------\n| loss   | {1} |\n| reward | {2} |\n| step   | {0} |\n---------\n",
    "a dict": "INFO {{'step': {0}, 'loss': {1}, 'reward': {2}}}\n",
    "a dict after": "Iteration {0} done\nstats = {{'loss': {1}, 'reward': {2}}}\n",
    "a dict before": "metrics={{'loss': {1}, 'reward': {2}}}\ntrain step {0}/900\n",
    "indented JSON": 'INFO {{\n  "step": {0},\n  "loss": {1},\n  "reward": {2}\n}}\n',
    "a header each time": "\n  Step   loss   reward\n  {0}   {1}   {2}\n",
    "the letter i": "i={0} loss={1} reward={2}\n",
    "a verb and a colon": "step {0}, the loss is: {1}, the reward is: {2}\n",
    "arrows": "=====>step {0}: loss -> {1}, reward -> {2}<=====\n",
    "emoji": "🔥step {0} 📉loss: {1} 🎯reward: {2}\n",
    "a tuple": "('step: ', {0}, 'loss', {1}, 'reward', {2})\n",
    "brackets": "Iter({0})\tloss({1})\treward({2})\n",
    "TensorFlow's tensors": "step {0} loss tf.Tensor({1}, shape=(), dtype=float32) reward {2}\n",
    "a panel with a key a line": "╭────╮\n│ loss   {1} │\n│ reward   {2} │\n│ iteration   {0} │\n╰────╯\n",
    "a bar with no equals sign": BAR.replace("=", " "),
    "a bar with its results in front": "\rloss {1} reward {2}: 50%|##  | {0}/900 [00:09<00:09, 1.00it/s]",
    "backspaces": "step {0} loss {1} reward {2}" + "\b" * 30,
    "a stale redraw": BAR.format("{0}", 9.9, 9.9) + BAR,
}
HEADED = {
    "columns": ("a.log", "Step   loss   reward\n", "{0}   {1}   {2}\n"),
    "below a banner": ("a.log", "starting up\n" * 50 + "step,loss,reward\n", "{0},{1},{2}\n"),
    "a ruled header": (
        "a.log",
        "hi\n" * 9 + "| iter | loss | reward |\n|---|---|---|\n",
        "| {0} | {1} | {2} |\n",
    ),
    "CSV": ("a.csv", "t,loss,reward\n", "{0},{1},{2}\n"),
    "JSONL": ("a.jsonl", "", '{{"gen": {0}, "loss": {1}, "reward": {2}}}\n'),
}


def curves(log, **options):
    found = {}
    for record in only(Record, read(log, **options)):
        for key, value in zip(record.keys, record.values, strict=True):
            found.setdefault(key, []).append((record.step, value))
    return found


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [*(("a.log", "", row) for row in SYNTAXES.values()), *HEADED.values()],
    ids=[*SYNTAXES, *HEADED],
)
def test_the_same_series_in_every_syntax_gives_the_same_rows(name, head, row):
    log = head + "".join(row.format(*values) for values in SERIES)
    expected = [
        (step, key, value) for step, *it in SERIES for key, value in zip(("loss", "reward"), it, strict=True)
    ]
    assert sorted(points(name, log)) == expected
    assert sorted(points(name, log, cuts=range(0, len(log), 17))) == expected


# Lines as each trainer's source prints them, for step `n` and a value `v`; and the key that must have them.
TRAINERS = {
    "AReaL": (
        "(AReaL) 20260301-10:00:0{n}.023 StatsLogger INFO: Epoch 1/10 Step {n}/29 Train step {n}/290 done.\n"
        "(AReaL) 20260301-10:00:0{n}.024 StatsLogger INFO: Stats (1/1):\n"
        "(AReaL) 20260301-10:00:0{n}.025 StatsLogger INFO: \n"
        "╒═══════════════════════════╤════════════╤══════════════╤════════════╕\n"
        "│ ppo_actor/advantages/avg  │ -1.200e-02 │ timeperf/gen │ 4.1000e+01 │\n"
        "├───────────────────────────┼────────────┼──────────────┼────────────┤\n"
        "│ ppo_actor/task_reward/avg │ {v:.4e}    │              │            │\n"
        "╘═══════════════════════════╧════════════╧══════════════╧════════════╛\n",
        "ppo_actor/task_reward/avg",
    ),
    "ROLL": (
        "[2026-03-01 10:00:00] [rlvr.py (487)] [INFO] [DRIVER 0 / 8][PID 7] pipeline step {n} start...\n"
        '[2026-03-01 10:00:09] [rlvr.py (838)] [INFO] [DRIVER 0 / 8][PID 7] {{"critic/score/mean": {v}}}\n'
        "[2026-03-01 10:00:09] [rlvr.py (840)] [INFO] [DRIVER 0 / 8][PID 7] pipeline step {n} finished\n",
        "critic/score/mean",
    ),
    "open-instruct": (
        "╭──────────── Metrics ────────────╮\n│  other  global_step: {n}00 | scores:  │\n"
        "│         {v} | training_step: {n}   │\n╰─────────────────────────────────╯\n",
        "scores",
    ),
    "open-instruct SFT": ("INFO - __main__ -   Step: {n}, LR: 1e-05, Loss: {v}, TPS: 812.5\n", "Loss"),
    "ms-swift": (
        "\rTrain:  {n}%|#   | {n}/100 [00:09<00:09, 1.00s/it]\r          \r"
        "{{'loss': {v}, 'learning_rate': 1e-05,"
        " 'epoch': 0.0{n}, 'global_step/max_steps': '{n}/100', 'elapsed_time': '9s', 'memory(GiB)': 21.5}}\n",
        "loss",
    ),
    "torchtune": ("Step {n} | loss:{v} lr:2e-05 tokens_per_second_per_gpu:812.5 \n", "loss"),
    "torchtune's bar": ("\r1|{n}|Loss: {v}:  {n}%|#  | {n}/100 [00:09<00:09,  1.00s/it]" * 2, "Loss"),
    "OLMo-core": (
        "2026-03-01 10:00:00.123\tnode1:0\tolmo_core.train.callbacks.console_logger:68\tINFO\t"
        "[step={n}/100,epoch=1,eta=2h3m]\n    optim/LR (group 0)=0.0003\n    train/CE loss={v}\n"
        "    throughput/device/TPS=8,123\n",
        "train/CE loss",
    ),
    "Composer": (
        "[batch={n}/100]:\n\t Train time/batch: {n}\n\t Train trainer/device_train_microbatch_size: 8\n"
        "\t Train loss/train/total: {v}\n",
        "Train loss/train/total",
    ),
    "Composer by epochs": (
        "[epoch=1][batch={n}/100]:\n\t Train loss/train/total: {v}\n",
        "Train loss/train/total",
    ),
    "MaxText": (
        "I0301 10:00:00.123456 139 metric_logger.py:181] completed step: {n}, seconds: 1.250, "
        "TFLOP/s/device: 150.125, total_weights: 8192, loss: {v}\n",
        "loss",
    ),
    "MaxText's evaluation": (
        "completed step: {n}, seconds: 1.250, loss: 9.5\nCompleted eval step: 0, running loss=9.1\n"
        "Completed eval after train step {n}, loss=9.2, perplexity={v}\n",
        "perplexity",
    ),
    "a dict under a new label beside verl": (
        "step:{n} - actor/pg_loss:0.5\nby source: {{'math/reward': {v}}}\n",
        "math/reward",
    ),
    "one line for each environment": (
        "step {n} [math] reward 9.5\nstep {n} [code] reward {v}\n",
        "code/reward",
    ),
    "NeMo-RL's single controller": ("step_metrics={{'loss': {v}}}\ntrain step {n}/9  lag=1\n", "loss"),
    "EasyR1": ("Step {n}\nactor:\n  lr: 0.1\ncritic:\n  score:\n    mean: {v}\n", "critic/score/mean"),
    "a bare count and a word": ("{n} train {v}\n", "train"),
    "single letters": ("| train | F: {n} | S: 7 | R: {v} | FPS: 50.1 | T: 0:01:00\n", "R"),
    "a count after its loss": ("loss: {v}  [ {n}/600]\n", "loss"),
    "boosting rounds": ("[{n}]\tvalidation_0-rmse:{v}\n", "validation_0-rmse"),
    "two names at once": (
        "Updates 7, num timesteps {n}, FPS 500\n Last 10 episodes: mean/median reward {v}/1.0\n",
        "mean reward",
    ),
    "three names at once": ("step {n} | Loss(P/V/E): -0.5/{v}/0.3\n", "Loss(V)"),
    "a step before the episode": ("t_env: {n} | Episode: {n}00\nreturn_mean: {v}\n", "return_mean"),
    "capitals that spell small words": (
        "step {n} IS max: 1.5, IS min: 0.5, loss: {v}, IS avg: 1.1\n",
        "loss",
    ),
    "WeNet": (
        "DEBUG TRAIN Batch 0/{n} loss {v} lr 0.1 rank 0\nDEBUG TRAIN Batch 0/{n} loss 9.5 lr 0.1 rank 1\n",
        "loss",
    ),
    "a star for the best": ("Iter {n} | hider={v}* (9ep) | seeker=-1.5\n", "hider"),
    "a bar that stays at 0": ("\rEpoch {n}: : 0it [04:20, ?it/s, loss={v}, reward=-.0399]\n", "loss"),
    "a dict of losses": ("Time taken for epoch {n} is 490.4 sec\nG losses = {{'GAN': {v}}}\n", "GAN"),
    "an epoch and a count in one bracket": ("INFO:root:[1,  {n}/ 476] loss: {v} [wd: 0.05]\n", "loss"),
    "ML-Agents": (
        "[INFO] Ball. Step: {n}. Time Elapsed: 2.456 s. Mean Reward: {v}. Training.\n",
        "Mean Reward",
    ),
    "MAPPO": (
        " Scenario spread Algo rmappo Exp check updates {n}/6250 episodes, total num timesteps {n}00/9000,"
        " FPS 30.\n\naverage episode rewards is {v}\n",
        "average episode rewards",
    ),
    "Dopamine": (
        "Starting iteration {n}\nAverage undiscounted return per training episode: {v}\n",
        "Average undiscounted return per training episode",
    ),
    "Chinese": ("第{n}轮 训练损失: {v}\n", "训练损失"),
    "a clipped bar": (
        "Epoch  loss  Size\nClass  mAP  R\n  {n}/50  9.9  640:\n  {n}/50  {v}  640: 1\n  all  0.5  0.5\n",
        "loss",
    ),
    "far below an epoch's rate": (
        "epoch {n} lr 2.5e-02\n" + "busy\n" * 9 + "Train loss: {v}\n",
        "Train loss",
    ),
    "YOLO": (
        "\n  Epoch  GPU_mem  box_loss  Size\n"
        "\r   {n}/50   2.1G   9.9   640:  50%|#  | 1/2 [00:01<00:01, 1.0it/s]"
        "\r   {n}/50   2.1G   {v}   640: 100%|###| 2/2 [00:02<00:00, 1.0it/s]\n",
        "box_loss",
    ),
    "a sentence about an episode": ("Episode {n} finished after 9 moves with reward {v}\n", "reward"),
    "a hash for a number": ("# of episode :{n}, avg score : {v}\n", "avg score"),
    "AlphaZero Gomoku": ("batch i:{n}, episode_len:12\nkl:0.02,loss:{v}\n", "loss"),
    "ESPnet's epochs": ("{n}epoch results: [train] loss={v}, [valid] loss=9.5\n", "loss"),
    "dashes after capitals": ("[Train][ 1][{n}/22]   NLL-9.5   LOSS-{v}\n", "LOSS"),
    "a bar of other names": ("\rTraining: 1%|#  | {n}/90 [00:35<00:40, 1.01it/s, R={v}, eps=0.5]", "R"),
    "Keras with no bar": ("Epoch {n}/9\n - 2{n}s - loss: {v} - acc: 0.5\n", "loss"),
    "MXNet": ("Epoch[0] Batch [0-{n}]\tSpeed: 25.5 samples/sec\taccuracy={v}\n", "accuracy"),
    "ESPnet": ("(trainer:732) INFO: 1epoch:train:1-{n}batch: iter_time=0.5, loss={v}\n", "loss"),
    "a ratio and its value": ("step {n} loss 9.5\nSwag accuracy: 24/100={v}\n", "Swag accuracy"),
    "a result of an episode": ("Total reward for episode {n} is {v}\n", "Total reward"),
    "a window in a name": ("Episode {n} | Avg reward (last 100): {v}\n", "Avg reward (last 100)"),
    "a window in words": ("Episode {n}, reward over the last 50 games: {v}\n", "reward over last 50 games"),
    "TD3": ("Time steps: {n}\n----\nEvaluation over 10 episodes: {v}\n", "Evaluation over 10 episodes"),
    "an exclamation": ("Epoch {n} complete! ⭐Loss: {v}!\n", "Loss"),
    "money": ("Episode {n}: Profit: ${v}\n", "Profit"),
    "a step in a name": ("step_{n} loss {v}\n", "loss"),
    "a first field of any name": ("Gen {n} | Best: {v} | Mean: 0.5\n", "Best"),
    "a message in JSON": ('{{"level": "INFO", "message": "step {n} loss {v}"}}\n', "loss"),
    "Russian": ("Эпизод {n} завершён, награда: {v}\n", "награда"),
    "Spanish": ("Época {n}/50 - Pérdida: {v}\n", "Pérdida"),
    "keras-rl": (
        "Interval {n} ({n}000 steps performed)\n12{n} episodes - episode_reward: {v} [-2.0, 5.0]\n",
        "episode_reward",
    ),
    "below an epoch's full bar": (
        "\rEpoch {n}: 100%|##| 9/9 [00:09<00:00, 1it/s]\n"
        "\rEpoch 1{n}:   0%|  | 0/9 [00:00<?, ?it/s]\nmAP {v}\n",
        "mAP",
    ),
    "a bar drawn over a longer one": (
        "\rEpoch: 1 [{n}/90] Loss: {v}: : {n}it [00:02, 2.57it/s]##| 67/67 [02:12<00:00, 5.07it/s]\n",
        "Loss",
    ),
    "a second line that holds a size": (
        "Iter {n}/90 | Loss: {v}\n[Totals] Loss: {v} | Steps: 200\n",
        "Loss",
    ),
    "Levanter": (
        "INFO :: Progress on:train {n}.00it/850it rate:1.2s/it elapsed:00:30 postfix:loss={v}\n",
        "loss",
    ),
    "a block below a heading that names a rank": (
        "[train:816, rank=0] [step={n}/100]\n    train/loss={v}\n",
        "train/loss",
    ),
    "a table below a centred title": (
        "            Step {n}\n┏━━━━┳━━━┓\n┃ Metric ┃ Value ┃\n┡━━━━╇━━━┩\n│ reward │ {v} │\n└────┴───┘\n",
        "reward",
    ),
    "a heading that names its result": ("*** Evaluating perplexity, Epoch {n}/9 ***\nppl: {v}\n", "ppl"),
    "a name in brackets": ("[Step]: {n} | [Train losses]: {{'l_g': tensor({v})}}\n", "l_g"),
    "a name glued to a count": ("EPOCH[{n}]:loss {v}\n", "loss"),
    "a step between a name and its value": ("train loss step {n}: {v}\n", "train loss"),
    "names that say nothing": ("s:{n} trl:{v} norm:0.5\n", "trl"),
}


@pytest.mark.parametrize(("lines", "key"), TRAINERS.values(), ids=TRAINERS)
def test_a_trainers_lines_give_its_curve(lines, key):
    expected = [(n, n / 8 + 1 / 16) for n in range(1, 8)]
    assert curves("".join(lines.format(n=n, v=value) for n, value in expected)).get(key) == expected


@pytest.mark.parametrize(
    "steps", [range(200, 4001, 200), range(20_200, 24_001, 200), range(5000, 30_001, 5000)]
)
def test_rounded_counts_are_made_exact(steps):
    shown = [f"{step / 1000:.0f}K" if step >= 1000 else step for step in steps]
    log = "".join(f"step:{each} loss:0.{n}\n" for n, each in enumerate(shown))
    assert [step for step, _ in curves(log)["loss"]] == list(steps)


@pytest.mark.parametrize("line", ["Game {n} loss {n}.5\n", "loss {n}.5\n"])
def test_rows_that_wait_for_a_step_stay_in_their_order(line):
    log = "".join(line.format(n=n) for n in range(1, 60))
    assert curves(log)["loss"] == [(n, n + 0.5) for n in range(1, 60)]


@pytest.mark.parametrize("line", ["avg_r: 0.{n}, # game: {size}\n", "{size} episodes - reward: 0.{n}\n"])
def test_a_size_that_rises_by_chance_is_no_counter(line):
    log = "".join(line.format(n=n, size=size) for n, size in enumerate([26, 29, 35, 25, 31, 24] * 2, 1))
    assert [type(it) for it in only(Record | Problem, read(log))] == [Problem]


def test_a_shorter_count_after_an_epochs_last_step_is_no_training():
    laps = "".join(
        f"step {n}/{total} - loss: 0.{n}{total}\n" for total in (4, 3) for n in range(1, total + 1)
    )
    log = "".join(f"Epoch {epoch}/2\n{laps}" for epoch in (1, 2))
    assert [step for step, _ in curves(log)["loss"]] == list(range(1, 9))


def test_a_validation_before_step_0_is_kept():
    log = "".join(f"validation loss: {n}.5\n" * (n % 5 == 0) + f"step {n} loss 0.{n}\n" for n in range(11))
    assert curves(log)["validation loss"][0] == (0, 0.5)


def test_many_kinds_of_other_output_do_not_crowd_out_the_first_step():
    noise = "".join(f"score_{n}: 1.5\n" for n in range(60))
    assert len(curves(f"step 5 loss 0.5\n{noise}step 10 loss 0.25\n")["loss"]) == 2


def test_a_few_epochs_of_other_names_are_listed():
    log = "".join(f"Epoch {n}/10, Train: 0.{n}, Val: 0.5\n" for n in range(1, 5))
    assert len(only(Problem, read(log))) == 1


@pytest.mark.parametrize(("name", "line"), [("rewards.log", "-{n}.5\n"), ("reward_log.csv", "{n},-{n}.5\n")])
def test_bare_numbers_in_a_file_named_for_rewards_are_episodes(name, line):
    log = "".join(line.format(n=n) for n in range(4))
    assert points(name, log) == [(n, "reward", -n - 0.5) for n in range(4)]


def test_a_whole_value_in_a_sentence_is_kept():
    log = "".join(f"step {n}, the reward is {n / 2}\n" for n in range(1, 6))
    assert curves(log)["reward"] == [(n, n / 2) for n in range(1, 6)]


def test_an_epochs_summary_does_not_double_the_last_step():
    log = "".join(f"step {n} loss {n}.5\nAveraged stats: loss {n}.25\n" for n in range(1, 5))
    assert [len(curves(log)[key]) for key in ("loss", "Averaged stats/loss")] == [4, 4]


def test_a_rate_of_operations_is_no_damaged_value():
    log = " iteration 10/ 320 | elapsed time per iteration (ms): 5.5 | flops: 99.5TFLOPS | lm_loss: 2.5 |\n"
    assert curves(log)["flops"] == [(10, 99.5)]


def test_the_samples_of_a_step_are_no_curve():
    samples = "".join(f"gen[{n}] reward=0.{n}\n" for n in range(4))
    log = "".join(f"step {n} loss {n}.5 score 1\n{samples}" for n in (1, 2, 3))
    assert set(curves(log)) == {"loss", "score"}


def test_ranks_in_front_of_lines_are_no_steps():
    log = "".join(f"{rank}: step {n} loss {n}.{rank}5\n" for n in (1, 2) for rank in range(4))
    assert curves(log) == {"loss": [(1, 1.05), (2, 2.05)]}


@pytest.mark.parametrize(
    "line",
    [
        "using {n}/{n} trials with best loss 0.{n}",
        "Episode over: P=1.{n} W, lost=no",
        "step: {n}/100 loss: 0.{n}/0.5",
        "{n} tensor(0.{n}, grad_fn=<MseLossBackward>)",
        "2026-03-01 10:00:00,123\tvoice\tINFO\t[2.{n}, 1.5, {n}00, 0.0002]",
        "Bölüm {n} bitti ve ödül 0.{n} oldu",
    ],
)
def test_what_may_be_results_but_has_no_counter_is_listed(line):
    [problem] = only(Record | Problem, read("".join(line.format(n=n) + "\n" for n in range(1, 10))))
    assert problem.message.split()[-2:] == line.format(n=2).split()[-2:]


def test_a_count_may_group_its_digits_with_underscores():
    log = "--[Agent Step 1_000]--\nepisode/score 0.5\n--[Agent Step 2_000]--\nepisode/score 0.75\n"
    assert curves(log) == {"episode/score": [(1000, 0.5), (2000, 0.75)]}


def test_one_name_under_eval_makes_no_validation_of_its_line():
    log = "step 1 eval/return 0.5 policy/loss 0.1\nstep 2 eval/return 0.4 policy/loss 0.2\n"
    assert [record.is_validation for record in only(Record, read(log))] == [False, False]


def test_results_that_waited_keep_the_step_of_their_own_epoch():
    log = "".join(
        "".join(f"epoch {epoch} batch {n}/5 loss 0.{n}\n" for n in range(1, 6)) + f"mean_reward {epoch}.5\n"
        for epoch in (1, 2, 3)
    )
    assert curves(log)["mean_reward"] == [(5, 1.5), (10, 2.5), (15, 3.5)]


def test_a_sentence_of_results_is_listed_beside_a_curve():
    log = "".join(f"step {n} kl 0.{n}\nSo it is in part {n} that we had loss=0.{n}\n" for n in range(1, 5))
    assert len(only(Problem, read(log))) == 1


def test_a_loop_that_names_no_result_leaves_the_steps_to_the_training_after_it():
    log = "".join(f"Art: {n}000  Disk: 0.{n}  Rate: 1.5\n" for n in range(1, 9))
    log += "".join(f"step {n}0 loss 0.{n}\n" for n in range(1, 4))
    assert [(it.step, it.counter) for it in only(Record, read(log))[-3:]] == [(10, ""), (20, ""), (30, "")]


def test_a_deviation_is_no_validation():
    log = "step 1 reward_std_dev 0.5 reward 0.1\nstep 2 reward_std_dev 0.4 reward 0.2\n"
    assert [record.is_validation for record in only(Record, read(log))] == [False, False]


def test_a_trainer_dict_that_counts_its_tokens_is_no_closing_summary():
    log = "{'loss': 1.5, 'epoch': 0.1, 'num_input_tokens_seen': 4096, 'train_runtime': 10.1}\n"
    assert curves(log)["loss"] == [(1, 1.5)]


@pytest.mark.parametrize(
    "line",
    [
        "INFO Avg prompt throughput: {n}.5 tokens/s, Running: {n} reqs, GPU KV cache usage: 0.{n}%",
        "Downloading torch-2.{n}.0.whl ({n}.5 MB)",
        "requests={n}00 latency=0.{n}",
        "  dropout_{n}: 0.{n}",
        "We ran {n} trials, and it was {n}.5 times as fast as the last.",
        "Processed prompts: {n}0%|# | {n}/10 [00:01<00:01, 1.0it/s, est. speed input: {n}.5 toks/s]",
        "Saving checkpoint at epoch {n}, loss 0.{n}",
        "step {n} done, cost 3{n}.1s",
        "epoch {n} cost 3{n}.1 seconds",
    ],
)
def test_other_output_gives_no_curve_and_no_problem(line):
    assert only(Record | Problem, read("".join(line.format(n=n) + "\n" for n in range(1, 10)))) == []


@pytest.mark.parametrize(
    ("line", "key", "steps"),
    [
        ("After {n}00 updates we see that the loss is at 0.{n} for it", "loss", range(100, 1000, 100)),
        ("{n}00 0.{n} 7.5", "value_2", range(100, 1000, 100)),
        ("it's the 'reward' of this one -> 0.{n}", "reward", range(1, 10)),
        ("Question {n}: accuracy=0.{n}", "accuracy", range(1, 10)),
    ],
)
def test_results_that_are_not_read_are_listed_with_a_format_that_reads_them(tmp_path, line, key, steps):
    log = "".join(line.format(n=n) + "\n" for n in range(1, 10))
    (tmp_path / "a.log").write_text(log)
    [problem] = only(Record | Problem, read(log))
    assert problem.message.endswith(line.format(n=2))

    _, *entry = suggestions(str(tmp_path / "a.log"), [(problem.line, problem.message)], has_steps=False)
    formats = msgspec.convert(
        tomllib.loads("\n".join(text for _, text in entry))["formats"], list[CustomFormat]
    )
    assert curves(log, formats=formats)[key] == [(step, n / 10) for n, step in enumerate(steps, 1)]
    assert only(Problem, read(log, formats=formats)) == []


def test_a_users_format_leaves_the_other_lines_to_the_built_in_ones():
    mine = CustomFormat("mine", r"PROBE T(?P<step>\d+) fit (?P<fit>\S+)", "PROBE T3 fit 0.5")
    log = "".join(f"PROBE T{n} fit 0.5\nstep:{n} - a/b:0.25\n" for n in (1, 2))
    assert curves(log, formats=[mine]) == {"fit": [(1, 0.5), (2, 0.5)], "a/b": [(1, 0.25), (2, 0.25)]}


@pytest.mark.parametrize(
    "line",
    [
        "step {step:5} | loss {value} | skipped 0 | nans 0\n",
        "2026-03-01 10:00:{second:02} epoch {epoch} batch {batch}/50 ({value}%) loss={value} dt 9ms\r\n",
        "T{step} fit {value}\n",
        "2026/03/01 10:00:{second:02} Epoch [{epoch}][{batch}/50] Loss {value} ({second}.5)\n",
        "fetched a batch in {value} s\n\nstep {step} loss {value}\nqueue: 7 waiting\n",
        "2026-03-01 10:00:{second:02} fetched a batch\nstep {step} loss {value}\n",
        "Epoch {epoch}\nWARNING: {batch} left\nbatch {batch}/50 loss {value}\n",
        '{{"step": {step}, "loss": {value}}}\n',
    ],
)
def test_lines_that_are_read_in_bulk_give_what_they_give_one_by_one(line):
    mine = [CustomFormat("mine", r"T(?P<step>\d+) fit (?P<fit>0\S+)", "T3 fit 0.5")]
    values = ["nan" if n == 90 else n % 13 / 10 for n in range(300)]
    steps = [*range(1, 150), *range(120, 300, 2)]
    log = "".join(
        line.format(step=n, epoch=n // 50, batch=n % 50, second=n % 60, value=values[n]) for n in steps
    )
    ends = [index + 1 for index, character in enumerate(log) if character == "\n"]
    assert repr(read(log, formats=mine)) == repr(read(log, ends, mine))
    assert len(only(Record, read(log, formats=mine))) > 150


@pytest.mark.parametrize(
    "line", ["step {n} | loss **0.{n}**", "Objective for 'output' came to 0.{n} over 90 frames", "-2.{n}e+01"]
)
def test_changing_decimals_in_a_log_with_no_curve_are_listed_whatever_their_syntax(line):
    [problem] = only(Record | Problem, read("".join(line.format(n=n) + "\n" for n in range(1, 10))))
    assert problem.message.startswith("9 lines look like results")


@pytest.mark.parametrize(
    "line",
    ["Copied part {n} in 3.{n}s, 1.{n} GB", "(drop): Drop(p=0.{n})", "Found tool 1.{n}.2", "gap is 0.5"],
)
def test_times_sizes_layers_versions_and_constants_are_not_listed(line):
    assert only(Record | Problem, read("".join(line.format(n=n) + "\n" for n in range(1, 10)))) == []


def test_rows_of_whole_numbers_under_a_header_are_read():
    log = "Starting\nEpisode    Total Reward\n0    36\n1    -11\n2    7\n"
    assert curves(log) == {"Total Reward": [(0, 36), (1, -11), (2, 7)]}


def test_a_remark_after_a_bar_does_not_hide_its_loss():
    log = "".join(f"\r 1%|# | {n}/90 [00:14<01:00, 1it/s, loss=0.{n}]frames: 8, size: 1\n" for n in (1, 2, 3))
    assert curves(log) == {"loss": [(1, 0.1), (2, 0.2), (3, 0.3)]}


@pytest.mark.parametrize("order", [1, -1])
def test_two_kinds_of_line_at_one_step_stay_apart(order):
    lines = ["Iteration {n} lr = 0.01 loss = 0.{n}\n", "        Iteration {n} loss = 9.{n}\n"][::order]
    found = curves("".join(line.format(n=n) for n in (1, 2, 3) for line in lines))
    assert found["loss"] == [(n, n / 10) for n in (1, 2, 3)]
    assert found["other/loss"] == [(n, 9 + n / 10) for n in (1, 2, 3)]


def test_a_stride_that_goes_on_across_epochs_gives_their_length():
    log = "".join(f"epoch={n // 47 + 1}, batch={n % 47}, loss=0.{n}\n" for n in range(10, 200, 10))
    assert [step for step, _ in curves(log)["loss"]] == list(range(10, 200, 10))


@pytest.mark.parametrize("line", ["[Val] batch {n}0 | loss=0.{n}\n", "Test: [{n}0/391] Loss 0.{n}\n"])
def test_a_validations_batches_are_no_curve_in_a_log_with_no_other(line):
    log = "".join(line.format(n=n) for n in range(1, 9))
    assert [type(it) for it in only(Record | Problem, read(log))] == [Problem]


def test_an_episodes_reward_that_nothing_counts_is_numbered():
    log = "".join(f"Episode reward: {n}.5\n" for n in range(1, 10))
    assert curves(log) == {"Episode reward": [(n, n + 0.5) for n in range(1, 10)]}


def test_batches_in_headings_go_on_across_epochs():
    batches = "".join(f"Batch {n}/3\nLoss: 0.{n}\n" for n in (1, 2, 3))
    assert [step for step, _ in curves(f"Epoch 1/2\n{batches}Epoch 2/2\n{batches}")["Loss"]] == [*range(1, 7)]


@pytest.mark.parametrize(
    "banner", ["  Num Epochs = 112\n", "  Num batches each epoch = 16\n", "Config:\n  seed: 1\n  lr: 0.1\n"]
)
def test_settings_above_a_bar_leave_its_steps_alone(banner):
    log = banner + "".join(BAR.format(n, 0.5, n) for n in (1, 2, 3))
    assert curves(log)["reward"] == [(n, n) for n in (1, 2, 3)]


@pytest.mark.parametrize(("stride", "steps"), [(1, [0, 10, 20]), (5, [0, 5, 15])])
def test_validations_come_before_their_step_only_where_every_step_is_logged(stride, steps):
    log = "gradient accumulation steps: 32\n"
    for n in range(0, 25, stride):
        log += (f"validation loss: {n}.5\n" + "sample\n" * 6 * bool(n)) * (
            n % 10 == 0
        ) + f"step {n} loss 0.{n}\n"
    assert [step for step, _ in curves(log)["validation loss"]] == steps


def test_a_restart_at_the_last_step_in_other_words_is_no_second_kind():
    again = "starting up\n" * 30 + "".join(f"step {n} loss 0.{n}, ETA: 9:00:00\n" for n in (2, 3, 4))
    log = "".join(f"step {n} loss 0.{n}5\n" for n in (1, 2)) + again
    assert set(curves(log)) == {"loss"}


def test_a_loss_scale_is_no_loss():
    log = "".join(f"Overflow. Attempted loss scale: {2**n}\n" for n in range(20, 0, -1))
    assert curves(log) == {}


def test_a_lone_loss_is_listed_beside_a_curve_that_names_no_result():
    log = "".join(f"step={n}0, skipped={n}, rate=0.{n}\n" for n in range(1, 9)) + "Epoch 1/1 with loss 0.57\n"
    assert [it.message[-9:] for it in only(Problem, read(log))] == ["loss 0.57"]
