"""Tells the settings that define a training from those that change with every launch."""

import re

_WORD = re.compile(r"[a-z]+")
_PER_LAUNCH = frozenset(
    "addr address cache checkpoint ckpt date dir directory file folder host hostname id ip job load log"
    " logger logging name node output path pid port project rank resume save start tag tags tensorboard time"
    " timestamp token url uuid wandb attempt branch commit cuda cwd devices driver free git gpus"
    " nodelist nodes partition pwd python restart restarts resuming slurm started starting submitted user".split()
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
