"""Windows, networks and their fusion, over streams of blocks."""

import threading
import time
from itertools import pairwise

import numpy as np
import pytest
from scipy.stats import gmean
from support.detectors import network

from sedflow.core.blocks import windows
from sedflow.inference.cores import Cores
from sedflow.inference.fusion import fuse, fused_scores
from sedflow.inference.network import Network
from sedflow.inference.windowing import Windowing

SEEDS = range(15)
PICTURE, FRAMES = ("Picture", {}, {}), ("Frames", {"average": False}, {})
# Each frame's score is the sum of the window's frames so far.
SUMS = ("PackedRnn", {}, {"kernel": np.eye(1), "loop": np.eye(1), "bias": np.zeros(1)})


def in_blocks(frames, random):
    cuts = np.sort(random.integers(len(frames), size=random.integers(12)))
    return [block for block in np.split(frames, cuts) if len(block)]


def joined(blocks):
    return np.concatenate(list(blocks))


def test_neighbouring_windows_share_their_overlap():
    found = [(w.tolist(), w[part].tolist()) for w, part in windows([np.arange(7)], 4, 2)]
    assert found == [([0, 1, 2, 3], [0, 1, 2]), ([2, 3, 4, 5], [3, 4]), ([4, 5, 6], [5, 6])]


@pytest.mark.parametrize("seed", SEEDS)
def test_windows_cover_each_frame_once_whatever_the_blocks(seed):
    random = np.random.default_rng(seed)
    frames, length = np.arange(random.integers(1, 60)), random.integers(1, 12)
    overlap = random.integers(length)
    cut, whole = (
        [(window.tolist(), part) for window, part in windows(blocks, length, overlap)]
        for blocks in (in_blocks(frames, random), [frames])
    )
    assert cut == whole
    assert [frame for window, part in cut for frame in window[part]] == frames.tolist()


@pytest.mark.parametrize("frames", [1, 15, 17, 32, 33, 57, 1203])
@pytest.mark.parametrize("cores", [1, 3])
def test_pooled_scores_stay_aligned_over_windows(frames, cores):
    pool = ("MaxPooling2D", {"pool_size": [1, 4], "strides": [1, 4]}, {})
    windowing = Windowing(window_frames=32, overlap_frames=8, pooling=4)
    features = np.arange(frames, dtype=np.float32)[:, None]
    pooled = Network(network(PICTURE, pool, FRAMES), windowing, Cores(cores))
    found = joined(pooled.scores(in_blocks(features, np.random.default_rng(0)))).ravel()
    assert found.tolist() == [min(start + 3, frames - 1) for start in range(0, frames, 4)]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_whole_segment_gets_the_score_of_its_last_frame(seed):
    random = np.random.default_rng(seed)
    features = random.integers(1, 9, (900, 1)).astype(np.float32)
    segments = np.sort(random.choice(901, 200, replace=False)).reshape(-1, 2)
    expected = np.zeros(900)
    for start, stop in segments:
        pieces = -(-(stop - start) // 4)
        edges = start + (stop - start) * np.arange(pieces + 1) // pieces
        for a, b in pairwise(edges):
            expected[a:b] = features[a:b].sum()
    summing = Network(network(SUMS), Windowing(window_frames=4, whole_segments=True))
    found = joined(summing.scores(in_blocks(features, random), segments))
    np.testing.assert_array_equal(found.ravel(), expected)


def test_fusion_is_the_geometric_mean():
    fused = joined(fuse([[np.array([0.9, 0.5, 0])], [np.array([0.1]), np.array([0.5, 1])]]))
    np.testing.assert_allclose(fused, [0.3, 0.5, 0], atol=1e-12)


def test_fusion_of_unlike_blocks_equals_scipys():
    random = np.random.default_rng(0)
    scores = random.random((4, 3000, 2, 3), np.float32)
    fused = joined(fuse([in_blocks(each, random) for each in scores]))
    np.testing.assert_allclose(fused, gmean(scores), rtol=1e-5)


@pytest.mark.parametrize("frames", [5, 1024])
def test_a_member_that_is_a_frame_longer_is_trimmed(frames):
    assert len(joined(fuse([[np.ones(frames + 1)], [np.ones(frames)]]))) == frames


def test_networks_with_unlike_windows_are_fused_frame_by_frame():
    networks = [Network(network(SUMS), Windowing(window_frames=frames)) for frames in (1, 4)]
    fused = joined(fused_scores(networks, iter([np.ones((6, 1), np.float32)]), None))
    np.testing.assert_allclose(fused.ravel() ** 2, [1, 2, 3, 4, 1, 2], rtol=1e-5)


def test_nested_maps_keep_their_order_and_use_every_core_but_no_more():
    cores, busy, counts = Cores(3), set(), []
    all_at_once = threading.Barrier(3, timeout=30)

    def work(item):
        busy.add(item)
        counts.append(len(busy))
        time.sleep(0.001)
        busy.remove(item)
        return item

    def recording(number):
        if number < 3:
            all_at_once.wait()
        return list(cores.map_windows(work, (work((number, each)) for each in range(9))))

    found = list(cores.map_recordings(recording, range(7)))
    assert found == [[(number, each) for each in range(9)] for number in range(7)]
    assert max(counts) <= 3


def test_a_stream_is_read_only_a_little_ahead():
    stream = iter(range(1000))
    assert next(Cores(2).map_windows(str, stream)) == "0"
    assert next(stream) < 10
