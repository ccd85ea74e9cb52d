from runstitch.rollouts.model import Rollout
from runstitch.rollouts.reading import read_rollouts
from support.rollout_files import write_lines


def test_numbers_that_were_written_as_text_count_but_an_answer_is_no_score(tmp_path):
    row = {"input": "6 x 7?", "output": "42", "score": "1.0", "step": "3", "gts": "42"}
    path = write_lines(tmp_path / "rollouts.jsonl", row, row | {"score": "n/a"})

    solved, unscored = (item for item in read_rollouts(path) if isinstance(item, Rollout))

    assert (solved.step, solved.traces[0].total, solved.traces[0].scores) == (3, 1, {})
    assert unscored.traces[0].total is None
