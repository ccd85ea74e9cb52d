"""Which files and folders are worth opening, judged by name alone."""

import re

TABLE_SUFFIXES = frozenset({"csv", "tsv", "tab"})
JSONL_SUFFIXES = frozenset({"jsonl", "ndjson", "jsonlines"})

# Logs go by any name (`train.o4711`, `run.0`, `sweep_lr0.1`), so other suffixes are ruled out one by one.
_OTHER_SUFFIXES = frozenset(
    {
        suffix
        for group in (
            "pt pth ckpt bin safetensors distcp gguf ggml onnx h5 hdf5 keras pb pbtxt tflite engine msgpack",
            "npy npz pkl pickle joblib mat model vocab tiktoken index idx meta metadata mmap wandb",
            "parquet arrow feather avro orc tfrecord tfrecords mds lmdb mdb db sqlite sqlite3 duckdb wal nc",
            "py pyc pyi pyx pyd ipynb sh bash zsh sbatch c cc cpp h hpp cu cuh rs go java js mjs ts css",
            "lua r jl m pl rb sql proto cmake mk patch diff jinja j2 so a o dll dylib exe ptx cubin",
            "yaml yml toml ini cfg conf env xml lock pid tmp swp part incomplete pem key",
            "md rst tex bib html htm pdf doc docx xls xlsx ppt pptx",
            "png jpg jpeg gif bmp tif tiff webp svg eps ico mp4 avi mov mkv webm wav mp3 flac ogg ttf",
            "zip tar bz2 xz zst 7z rar whl egg jar deb rpm sif sqsh img iso nsys-rep qdrep prof",
            "fa fasta fastq bam pdb cif sdf nii dcm ply obj stl",
        )
        for suffix in group.split()
    }
)
_NEVER = re.compile(
    r"""
    \. | .*~$ | core(\.\d+)?$ | .*\.data-\d+-of-\d+$ | .*\.index\.jsonl$
    | (readme|licen[cs]e|copying|notice|authors|changelog|contributing|makefile|dockerfile)(\.|$)
    | (.*[-_])?(requirements|constraints)([-_].*)?\.(txt|in)$
    | (cmakelists|cmakecache|merges|vocab|labels|classes|robots|sources|latest_\w+)\.txt$
    | (latest|checkpoint)$ | .*(?<!\d{4})\.(slurm|pbs|lsf)$
    | (data|dataset|corpus|prompts|traces|samples?_submission|submission|predictions)\.(jsonl|csv|tsv)$
    | (train|test|val|valid|validation|dev)-\d+-of-\d+
    """,
    re.VERBOSE,
)
# Most JSON documents are settings or data, and each must be read whole to find that out.
_JSON_HISTORY = re.compile(
    r"trainer[-_ ]state|histor|metric|progress|scalars|stats|loss|curve|reward|(?<![a-z])logs?(?![a-z])"
    r"|(train|training)log|^result\.json$"
)
_SKIPPED_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".dvc", ".idea", ".vscode", ".vscode-server", ".ipynb_checkpoints", ".ssh"),
        *("site-packages", "dist-packages", "node_modules", ".venv", ".conda", ".tox", ".nox", ".eggs"),
        *("__pycache__", "__macosx", ".cache", ".triton", ".nv", ".npm", ".cargo", ".hypothesis"),
        *("hf_cache", "hf_home", "triton_cache", "torch_extensions", "torch_compile_cache", "lost+found"),
        # These hold copies of what lies elsewhere, which would double runs.
        *(".snapshot", ".snapshots", ".zfs"),
    }
)
_SKIPPED_FOLDER_PATTERN = re.compile(
    r"\..*_cache$|.*\.(egg|dist)-info$|(models|datasets)--|torchinductor_|\.trash"
)


def suffix_of(name: str) -> str:
    """The lower-case suffix, looking past what rotation and backups add: `csv` for `Metrics.CSV.1`."""
    _, *suffixes = name.lower().split(".")
    while suffixes and (suffixes[-1].isdigit() or suffixes[-1] in ("bak", "old")):
        suffixes.pop()
    return suffixes[-1] if suffixes else ""


def is_event_file(name: str) -> bool:
    return ".tfevents." in name.lower()


def may_hold_metrics(name: str) -> bool:
    """Whether a file of this name, less any `.gz`, could be training output."""
    name = name.lower()
    suffix = suffix_of(name)
    if _NEVER.match(name):
        return False
    if is_event_file(name):
        return not name.endswith((".profile-empty", ".sagemaker-uploaded"))
    if suffix == "json":
        return _JSON_HISTORY.search(name) is not None
    if re.search(r"\.[oe]\.?\d+$", name):  # a batch job's streams, not an object file
        return True
    return suffix not in _OTHER_SUFFIXES


def is_skipped_folder(name: str) -> bool:
    name = name.lower()
    return name in _SKIPPED_FOLDERS or _SKIPPED_FOLDER_PATTERN.match(name) is not None
