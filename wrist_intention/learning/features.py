"""A recording as arrays with a row a step, cut and prepared by the stages' own functions."""

import time
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from wrist_intention.evaluation.metrics import Spans
from wrist_intention.learning.embeddings import Embedder, EmbeddingCache, FrameKey
from wrist_intention.parallel import cores, map_ahead
from wrist_intention.recordings.labels import Episode
from wrist_intention.recordings.recording import Recording
from wrist_intention.streaming.backbone import prepare_frame
from wrist_intention.streaming.frames import FrameBuffer
from wrist_intention.streaming.samples import HANDS, SECOND_NS, Flags, Floats, Picture
from wrist_intention.streaming.spec import MotionSpec
from wrist_intention.streaming.steps import Window
from wrist_intention.streaming.windows import Windower

SAVE_EVERY_S = 60.0
LIVELY = 0.7
"""The summed spread of the axes over the last second, in m/s², of a hand that is doing something."""
NEAR_S = 30.0
ALIKE = 0.93
"""The correlation of two thumbnails above which one frame stands for the other."""


@dataclass(frozen=True)
class Features:
    times: NDArray[np.float64]
    """(T,), in the labels' seconds."""
    samples: Floats
    """(T, 2, samples, 3)."""
    present: Flags
    """(T, 2)."""
    embeddings: NDArray[np.float16]
    """(frames, D)."""
    frames: NDArray[np.int64]
    """(T, 2): the row of `embeddings` for a look at each step, or -1 where a look would fail."""

    def between(self, start: int, end: int) -> "Features":
        steps = slice(start, end)
        return Features(
            self.times[steps], self.samples[steps], self.present[steps], self.embeddings, self.frames[steps]
        )


class _Shot(NamedTuple):
    key: FrameKey
    thumbnail: Floats


def read_windows(recording: Recording, motion: MotionSpec, buffer: FrameBuffer | None = None) -> Iterator[Window]:
    """Yield the recording's windows, while `buffer` holds the frames that a look at that step could use."""
    return Windower(motion).cut(recording.events(cameras=buffer is not None), buffer.add if buffer else None)


def extract(
    recording: Recording, motion: MotionSpec, embedder: Embedder | None, episodes: Sequence[Episode], wearer: str
) -> Features:
    """Read one recording.

    Neighbouring frames mostly show the same, so the CNN sees every new view of a lively hand in an
    episode, and fewer elsewhere. A frame that it did not see is stood for by the more alike of the two
    nearest that it did.
    """
    windows: list[Window] = []
    shots: tuple[list[_Shot | None], ...] = ([], [])
    known: dict[FrameKey, NDArray[np.float16]] = {}
    chosen: set[FrameKey] = set()
    if embedder is None or not recording.cameras:
        windows += read_windows(recording, motion)
    else:
        cache = EmbeddingCache(recording, embedder.key, wearer)
        known = cache.known
        wanted = _choose(recording, motion, embedder, episodes, windows, shots, chosen)
        _embed_all(((key, picture) for key, picture in wanted if key not in known), embedder, cache)
    rows = {key: row for row, key in enumerate(sorted(chosen))}
    frames = np.full((len(windows), len(HANDS)), -1)
    for column, series in enumerate(shots):
        frames[: len(series), column] = _stand_ins(series, rows)
    return Features(
        np.array([(window.step.stamp - recording.start) / SECOND_NS for window in windows]),
        np.array([window.samples for window in windows], np.float32).reshape(-1, len(HANDS), motion.samples, 3),
        np.array([window.present for window in windows], bool).reshape(-1, len(HANDS)),
        np.array([known[key] for key in rows], np.float16),
        frames,
    )


def _choose(
    recording: Recording,
    motion: MotionSpec,
    embedder: Embedder,
    episodes: Sequence[Episode],
    windows: list[Window],
    shots: Sequence[list[_Shot | None]],
    chosen: set[FrameKey],
) -> Iterator[tuple[FrameKey, Picture]]:
    """Yield the pictures that are worth the CNN, filling `windows`, `shots` and `chosen` on the way."""
    buffer, spans = FrameBuffer(), Spans((episode.start, episode.end) for episode in episodes)
    latest: dict[int, tuple[int, _Shot]] = {}
    for number, window in enumerate(read_windows(recording, motion, buffer)):
        windows.append(window)
        since_episode = (now := (window.step.stamp - recording.start) / SECOND_NS) - spans.latest_end(now)
        lively = window.samples[:, -int(motion.rate_hz) :].std(1).sum(1) > LIVELY
        for column, hand in enumerate(HANDS):
            frames = buffer.select(hand, window.step.stamp)
            picture = prepare_frame(frames[0], embedder.spec) if frames else None
            if picture is None:
                shots[column].append(None)
                latest.pop(column, None)
                continue
            shot = _Shot((frames[0].stamp, zlib.crc32(picture.data)), _thumbnail(picture))
            shots[column].append(shot)
            wait = (1 if lively[column] else 3) * (1 if since_episode <= 0 else 2 if since_episode < NEAR_S else 10)
            then, last = latest.get(column, (None, shot))
            if then is None or (number - then >= wait and shot.thumbnail @ last.thumbnail < ALIKE):
                latest[column] = (number, shot)
                chosen.add(shot.key)
                yield shot.key, picture


def _embed_all(pictures: Iterator[tuple[FrameKey, Picture]], embedder: Embedder, cache: EmbeddingCache) -> None:
    saved = time.monotonic()
    jobs = ((key, embedder.network, picture) for key, picture in pictures)
    try:
        for key, embedding in map_ahead(lambda job: (job[0], job[1](job[2])), jobs, cores()):
            cache.known[key] = embedding.astype(np.float16)
            if time.monotonic() - saved > SAVE_EVERY_S:
                cache.save()
                saved = time.monotonic()
    finally:
        cache.save()


def _thumbnail(picture: Picture) -> Floats:
    small = cv2.resize(picture, (12, 9), interpolation=cv2.INTER_AREA).astype(np.float32).ravel()
    small -= small.mean()
    return np.asarray(small / (np.linalg.norm(small) + 1e-6), np.float32)


def _stand_ins(shots: Sequence[_Shot | None], rows: dict[FrameKey, int]) -> list[int]:
    embedded = [(step, shot) for step, shot in enumerate(shots) if shot and shot.key in rows]
    found, passed = [], 0
    for step, shot in enumerate(shots):
        while passed < len(embedded) and embedded[passed][0] <= step:
            passed += 1
        if shot is None:
            found.append(-1)
            continue
        near = [other for _, other in embedded[passed - 1 : passed + 1]]
        found.append(rows[near[int(np.argmax([shot.thumbnail @ other.thumbnail for other in near]))].key])
    return found
