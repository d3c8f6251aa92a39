"""Windows, networks and their fusion, over streams of blocks."""

import threading
import time
import tracemalloc
from itertools import islice, pairwise, repeat

import numpy as np
import pytest
from scipy.stats import gmean
from support.detectors import network

from sedflow.core.blocks import windows
from sedflow.core.grid import TimeGrid
from sedflow.inference.cores import Cores
from sedflow.inference.fusion import ScoreStream, fuse, fused_scores
from sedflow.inference.network import Network
from sedflow.inference.windowing import Windowing

SEEDS = range(15)
GRID = TimeGrid(0.02)
SPECTROGRAM, FRAMES = ("Spectrogram", {}, {}), ("Frames", {"average": False}, {})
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
    pooled = Network(network(SPECTROGRAM, pool, FRAMES), windowing, Cores(cores))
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


def fused(*streams):
    """Each stream is (blocks[, grid[, heads]])."""
    defaults = (None, GRID, ["frames"])
    return joined(fuse([ScoreStream(*each, *defaults[len(each) :]) for each in streams]).blocks)


def column(*scores):
    return np.array(scores, np.float32).reshape(-1, 1, 1)


def test_fusion_is_the_geometric_mean():
    found = fused([[column(0.9, 0.5, 0)]], [[column(0.1), column(0.5, 1)]])
    np.testing.assert_allclose(found.ravel(), [0.3, 0.5, 0], rtol=1e-6, atol=1e-12)


@pytest.mark.parametrize("members", [2, 3, 7])
def test_fusion_of_unlike_blocks_equals_scipys(members):
    random = np.random.default_rng(0)
    scores = random.random((members, 3000, 2, 3), np.float32)
    found = fused(*([in_blocks(each, random), GRID, ["frames", "tags"]] for each in scores))
    np.testing.assert_allclose(found, gmean(scores), rtol=1e-5)
    np.testing.assert_array_equal(found, np.exp(np.log(scores).mean(axis=0)))  # as in format 1


@pytest.mark.parametrize("frames", [5, 1024])
def test_a_member_that_is_a_frame_longer_is_trimmed(frames):
    assert len(fused([[np.ones((frames + 1, 1, 1))]], [[np.ones((frames, 1, 1))]])) == frames


def test_a_slower_member_is_interpolated_between_the_centres_of_its_frames():
    found = fused([[np.ones((5, 1, 1))], TimeGrid(0.5)], [[column(0.2, 0.6)], TimeGrid(1)])
    np.testing.assert_allclose(found.ravel() ** 2, [0.2, 0.3, 0.5, 0.6, 0.6], rtol=1e-5)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_two_grids_are_fused_as_numpy_interpolates(seed):
    random = np.random.default_rng(seed)
    grids = [TimeGrid(10 ** random.uniform(-2, 0), random.uniform(-0.1, 0.1)) for _ in range(2)]
    scores = [random.random((grid.frames_in(90), 1, 1), np.float32) for grid in grids]
    pairs = list(zip(scores, grids, strict=True))
    centres = [g.start_s + (np.arange(len(each)) + 0.5) * g.hop_s for each, g in pairs]
    expected = np.sqrt(scores[0].ravel() * np.interp(*centres, scores[1].ravel()))
    found = fused(*([in_blocks(each, random), grid] for each, grid in pairs))
    np.testing.assert_allclose(found.ravel(), expected, rtol=1e-4)


def test_an_output_comes_from_the_members_that_have_it():
    both = ScoreStream([column(0.1, 0.7).reshape(1, 2, 1)], GRID, ["frames", "onsets"])
    other = ScoreStream([column(0.2, 0.9).reshape(1, 2, 1)], GRID, ["tags", "frames"])
    blocks, _, heads = fuse([both, other])
    assert heads == ["frames", "onsets", "tags"]
    np.testing.assert_allclose(joined(blocks).ravel(), [0.3, 0.7, 0.2], rtol=1e-6)


@pytest.mark.parametrize("hop_s", [0.003, 0.5])
def test_endless_streams_are_fused_in_bounded_memory(hop_s):
    block = np.ones((500, 1, 1), np.float32)
    grids = (GRID, TimeGrid(hop_s))
    blocks = iter(fuse([ScoreStream(repeat(block), grid, ["frames"]) for grid in grids]).blocks)
    tracemalloc.start()
    sizes = [tracemalloc.get_traced_memory()[0] for _ in islice(blocks, 300)]
    tracemalloc.stop()
    assert max(sizes[200:]) < max(sizes[:30]) + 30_000


def test_networks_with_unlike_windows_are_fused_frame_by_frame():
    networks = [Network(network(SUMS), Windowing(window_frames=frames)) for frames in (1, 4)]
    scores = fused_scores(networks, iter([np.ones((6, 1), np.float32)]), GRID, None)
    np.testing.assert_allclose(joined(scores.blocks).ravel() ** 2, [1, 2, 3, 4, 1, 2], rtol=1e-5)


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
