from runstitch.formats.events import Ended, Saved
from support.console import only, read


def test_one_line_may_both_end_the_training_and_name_its_checkpoint():
    events = read("step 1 loss 0.5\nstep 2 loss 0.4\nTraining complete. Saved checkpoint to out/step_2.pt\n")
    assert only(Saved, events) == [Saved(2, "out/step_2.pt")]
    assert [ending.kind for ending in only(Ended, events)] == ["completed"]
