"""Every listener, in the order in which a line is offered to them."""

from runstitch.formats.console.checkpoints import Checkpoints
from runstitch.formats.console.clock import FirstClock
from runstitch.formats.console.endings import Endings
from runstitch.formats.console.listener import Listener
from runstitch.formats.console.loop import HomeMadeLoop
from runstitch.formats.console.normal_end import NormalEnd
from runstitch.formats.console.settings_dump import SettingsDump
from runstitch.formats.console.stated_settings import StatedSettings
from runstitch.formats.console.trainers.huggingface import HuggingFace
from runstitch.formats.console.trainers.megatron import Megatron
from runstitch.formats.console.trainers.nemo_rl import NemoRL
from runstitch.formats.console.trainers.openrlhf import OpenRLHF
from runstitch.formats.console.trainers.prime_rl import PrimeRL
from runstitch.formats.console.trainers.reward_calls import RewardCalls
from runstitch.formats.console.trainers.skyrl import SkyRL
from runstitch.formats.console.trainers.slime import Slime
from runstitch.formats.console.trainers.stable_baselines import StableBaselines
from runstitch.formats.console.trainers.torchtitan import Torchtitan
from runstitch.formats.console.trainers.verl import Verl
from runstitch.formats.console.trainers.wandb_mirror import WandbMirror
from runstitch.formats.console.warnings import Warnings

TRAINERS: tuple[type[Listener], ...] = (
    WandbMirror,
    Verl,
    Slime,
    OpenRLHF,
    SkyRL,
    Megatron,
    Torchtitan,
    PrimeRL,
    NemoRL,
    StableBaselines,
    RewardCalls,
    HuggingFace,
)
LISTENERS: tuple[type[Listener], ...] = (
    FirstClock,
    *TRAINERS,
    SettingsDump,
    StatedSettings,
    Checkpoints,
    NormalEnd,
    HomeMadeLoop,
    Endings,
    Warnings,
)
