"""Tells the settings that define a training from those that change with every launch."""

import re

_WORD = re.compile(r"[a-z]+")
_PER_LAUNCH = frozenset(
    "addr address attempt branch cache checkpoint ckpt commit cuda cwd date devices dir directory"
    " driver file folder free git gpus host hostname id ip job load log logger logging name node"
    " nodelist nodes output partition path pid port project pwd python rank restart restarts"
    " resume resuming save slurm start started starting submitted tag tags tensorboard time"
    " timestamp token url user uuid wandb".split()
)
_NAMES_AN_INPUT = re.compile(r"(model|dataset|data)[._]?(name_or_path|name|path|id)$")
_SEED = re.compile(r"(^|\.)(random_)?(seed|fold)$")


def is_hyperparameter(key: str) -> bool:
    key = key.lower()
    if _NAMES_AN_INPUT.search(key) and "hub" not in key:
        return True
    return _PER_LAUNCH.isdisjoint(_WORD.findall(key))


def is_seed(key: str) -> bool:
    return _SEED.search(key.lower()) is not None
