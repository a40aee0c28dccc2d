import numpy as np

from wrist_intention.recordings.labels import read_labels
from wrist_intention.recordings.recording import Recording
from wrist_intention.simulation.scenes import simulate, write_labels
from wrist_intention.streaming.samples import Sample
from wrist_intention.streaming.windows import STIR


def test_a_simulated_wearer_moves_and_holds_things_only_in_episodes(tmp_path):
    episodes = simulate(tmp_path / "bag", ["write"], seed=1)
    write_labels(tmp_path / "labels.csv", {"bag": episodes})
    (labelled,) = read_labels(tmp_path / "labels.csv")
    recording = Recording(labelled.path)
    assert (labelled.spans(recording.duration), recording.problems) == (episodes, [])
    motion, pictures = {False: [], True: []}, {False: [], True: []}
    for event in recording.events():
        busy = episodes[0].start <= (event.stamp - recording.start) / 1e9 <= episodes[0].end
        if event.hand == "right" and isinstance(event, Sample):
            motion[busy].append(event.acceleration)
        elif event.hand == "right":
            pictures[busy].append(event.decode(30).astype(float))
    assert np.ptp(motion[False], axis=0).max() < STIR < np.ptp(motion[True], axis=0).min()
    assert np.ptp(pictures[False], axis=0).max() < 40 < np.ptp(pictures[True], axis=0).max()
