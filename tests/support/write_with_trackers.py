"""Run as a script: has the real W&B and MLflow write runs, offline, into the folder that is given."""

import os
import sys

os.environ |= {
    "WANDB_MODE": "offline",
    "WANDB_ERROR_REPORTING": "false",
    "WANDB_SILENT": "true",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "DO_NOT_TRACK": "true",
    "MLFLOW_ALLOW_FILE_STORE": "true",
}


def with_wandb(folder):
    import wandb

    def start(experiment, **options):
        os.makedirs(f"{folder}/{experiment}", exist_ok=True)
        # Probing the machine would ask a cloud's metadata service.
        quiet = wandb.Settings(x_disable_stats=True, x_disable_meta=True, x_disable_machine_info=True)
        return wandb.init(dir=f"{folder}/{experiment}", settings=quiet, **options)

    config = {"lr": 0.001, "optim": {"betas": [0.9, 0.95]}, "hf_token": "hf_abcdefghijklmnop"}
    for tag, steps, exit_code in ((1, range(1, 9), 1), (2, range(6, 13), 0)):
        run = start("resumed", id="abc123", name="brisk-fox", resume="allow", config=config)
        run.define_metric("*", step_metric="train/global_step")
        for step in steps:
            run.log({"reward": tag + step / 100, "train/global_step": 10 * step})
            if step % 4 == 0:
                run.log({"eval/accuracy": step / 100})
        if exit_code:
            print("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB", file=sys.stderr)
        run.finish(exit_code)

    run = start("plain", id="plain1")
    run.config.update({"note": "x" * 70_000})
    for step in range(0, 50, 10):
        values = {"loss": float("nan") if step == 20 else step / 100, "time": {"data": 2}, "text": "7"}
        run.log(values | {"weights": wandb.Histogram([1, 2, 3]), "is_warm": True}, step=step)
    run.finish()

    run = start("axes", id="axes1")
    run.define_metric("val/*", step_metric="epoch")
    for step in range(1, 31):
        run.log({"iter": step, "loss": 1 / step})
        run.log({"queue": step})
        if step % 10 == 0:
            run.log({"epoch": step // 10, "val/loss": 2 / step})
    run.finish()


def with_mlflow(uri):
    import mlflow

    mlflow.set_tracking_uri(uri)
    mlflow.set_experiment("tuning")
    run_id = None
    for tag, steps, status in ((1, range(1, 9), "FAILED"), (2, range(6, 13), "FINISHED")):
        run_id = mlflow.start_run(run_id, run_name="resumed").info.run_id
        mlflow.log_params({"lr": 0.001, "optim/beta": 0.9, "hf_token": "hf_abcdefghijklmnop"})
        for step in steps:
            mlflow.log_metrics({"reward": tag + step / 100, "train/kl": step}, step=step)
        mlflow.end_run(status)
    mlflow.start_run(run_name="stepless")
    for loss in (3, 2, float("nan"), float("inf")):
        mlflow.log_metric("loss", loss)
    mlflow.end_run("FAILED")
    deleted = mlflow.start_run(run_name="deleted").info.run_id
    mlflow.log_metric("loss", 1, step=1)
    mlflow.end_run()
    mlflow.delete_run(deleted)


if __name__ == "__main__":
    root = sys.argv[1]
    os.environ |= {f"WANDB_{name}_DIR": f"{root}/home" for name in ("CACHE", "CONFIG", "DATA")}
    with_wandb(f"{root}/wandb-runs")
    for name, uri in (("files", "file://{}/mlruns"), ("database", "sqlite:///{}/mlflow.db")):
        os.makedirs(f"{root}/mlflow-{name}/project")
        os.chdir(f"{root}/mlflow-{name}/project")
        with_mlflow(uri.format(os.getcwd()))
