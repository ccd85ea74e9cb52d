import pytest

from runstitch.formats.console import ConsoleReader
from runstitch.formats.masking import excerpt, mask_secrets, mask_setting
from runstitch.formats.reader import ReadSettings

SECRET = "Zq8" * 12


@pytest.mark.parametrize(
    "template",
    [
        "token hf_{} was refused",
        "OPENAI key sk-{}",
        "export WANDB_API_KEY={}",
        "HF_TOKEN='{}' python train.py",
        "python train.py --hub-token {} --lr 3",
        "['--api_key', '{}']",
        '{{"password": "two {}"}}',
        "+trainer.wandb.apiKey={}",
        "  db_password ........ {}",
        "Authorization: Bearer {}",
        "git clone https://me:{}@example.org/repo",
        "https://example.org/v1?access_token={}&page=2",
        "wandb login {}",
        "Error: token={}",
        "env=AWS_SECRET_ACCESS_KEY={}",
        "bad value for password={}",
        "together_key: {}",
        "https://{}@github.com/org/repo.git",
        "https://bucket.s3.amazonaws.com/x?X-Amz-Expires=60&X-Amz-Signature={}",
        "retrying with gsk_{}",
        "-----BEGIN OPENSSH PRIVATE KEY-----\n{}\n-----END",
        "the token {} has expired",
    ],
)
def test_a_secret_is_masked(template):
    masked = mask_secrets(template.format(SECRET))
    assert SECRET not in masked
    assert "***" in masked


@pytest.mark.parametrize(
    "template",
    [
        *(f"{name}={{}}" for name in ("TOGETHER_KEY", "HF_TOKEN_WRITE", "WANDB_API_KEY_2", "PGPASSWORD")),
        *(f"{name}={{}}" for name in ("DB_PASS", "GITHUB_PAT", "MY_SERVICE_TOKEN_RO", "clientSecret")),
        "serve.py --key {} --port 80",
        "postgresql://me:{}@db:5432/runs",
        "redis://:p/{}@cache",
        "me:{}@tcp(db:3306)/runs",
        "Server=db;Uid=me;Pwd={};",
        "https://me.blob.core.windows.net/x?sv=2024&sig={}",
        "curl -sS -u me:{} https://example.org",
        "sshpass -p {} ssh host",
        "AuthenticationError: Incorrect API key provided: {}. You can find yours at",
    ],
)
def test_a_secret_that_looks_like_a_word_is_masked_by_where_it_stands(template):
    assert "hunter" not in mask_secrets(template.format("hunter"))


@pytest.mark.parametrize(
    "text",
    [
        "unexpected token here",
        "eos_token=</s>, max_tokens=512, tokenizer=gpt2, hub_token=None",
        "commit 5f3dc6b1de81579ca70a583fc7bf50103be13b68",
        "http://localhost:8000/v1 prompt_key: prompt",
        "PWD=/scratch/me",
        "KeyError: key: 'attention_mask'; missing key model.layers.10.mlp.weight",
        "pass_rate=0.4 pass=3 pass_at_8=0.25 token_level_loss=True max_token_len_per_gpu=16384",
        "--reward-key score --key_file /home/me/id --token-budget 4096 PROMPT_KEY=question",
        "ssh://git@github.com/org/repo http://node12:8000/v1/model@main",
        "Loading hf-Qwen2VLForConditionalGeneration at run-20260301_101500-a1b2c3d4",
        "The API key is missing; Token indices sequence length is longer than 2048",
    ],
)
def test_other_text_is_left_alone(text):
    assert mask_secrets(text) == text


def test_a_setting_is_masked_by_its_name():
    assert mask_setting("logger.wandb.api_key", "abc") == "***"
    assert mask_setting("data.pad_token", "<pad>") == "<pad>"
    assert mask_setting("env_vars.TOGETHER_KEY", "abc") == "***"
    assert mask_setting("data.reward_fn_key", "data_source") == "data_source"
    assert mask_setting("use_wandb", "True") == "True"


def test_an_excerpt_is_masked_before_it_is_cut():
    assert "Zq8" not in excerpt("x" * 285 + f" hf_{SECRET}")


@pytest.mark.parametrize(
    "log",
    [
        "Config: {{'lr': 1,\n 'api_key': '{0}'\n",
        "Config: {{'lr': 1,\n 'api_key': 'first half '\n '{0}'\n",
        "Config:\n  lr: 1\n  password: {0}\n  secret:\n  - {0}\n",
        "Config:\n  lr: 1\n  credentials:\n    main: {0}\n",
        "token={0} - Step 3: \n{{'loss': '0.5',\n 'api_key': '{0}'\n",
        "step 1 loss=0.5 api_key={0}\n",
        "Loaded checkpoint https://me:{0}@example.org/step_5.pt\n",
    ],
)
def test_neither_state_nor_events_hold_a_secret(log):
    reader = ConsoleReader(ReadSettings())
    events, _ = reader.feed(log.format(SECRET).encode())
    assert SECRET.encode() not in reader.state()
    assert SECRET not in repr(events + reader.finish(b""))
