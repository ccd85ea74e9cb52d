import pytest

from runstitch.formats.events import Ended, Fresh, Resumed, Saved
from support.console import only, read


def test_one_line_may_both_end_the_training_and_name_its_checkpoint():
    events = read("step 1 loss 0.5\nstep 2 loss 0.4\nTraining complete. Saved checkpoint to out/step_2.pt\n")
    assert only(Saved, events) == [Saved(2, "out/step_2.pt")]
    assert [ending.kind for ending in only(Ended, events)] == ["completed"]


@pytest.mark.parametrize(
    ("words", "kinds"),
    [
        ("early stop at epoch 2 (no gain for 15 evals)", ["completed"]),
        ("Early stopping triggered after epoch 2", ["completed"]),
        ("Early stopping at epoch 2 due to reaching max KL: 0.02", []),
        ("Early stopping counter: 2 of 5", []),
    ],
)
def test_an_early_stop_completes_the_training(words, kinds):
    events = read(f"epoch 1 loss 0.5\nepoch 2 loss 0.4\n{words}\n")
    assert [ending.kind for ending in only(Ended, events)] == kinds


@pytest.mark.parametrize(
    ("words", "fact"),
    [
        ("=> no checkpoint loaded, will train from scratch", Fresh()),
        ("=> loaded model weights and optimizer state at checkpoint 'out/a.pt'", Resumed(None, "out/a.pt")),
        ("Last training checkpoint is saved at: out/last.pt", Saved(None, "out/last.pt")),
    ],
)
def test_wordier_sentences_about_checkpoints(words, fact):
    assert only(type(fact), read(f"{words}\nstep 50 loss 0.5\nstep 51 loss 0.4\n")) == [fact]
