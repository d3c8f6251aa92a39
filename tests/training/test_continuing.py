import numpy as np
from support.toy import BANDS, MODELS, toy_data

from sedflow.training.continuing import take_weights, with_weights
from sedflow.training.export import to_onnx
from sedflow.training.graph import Graph


def test_known_classes_keep_their_scores_when_a_new_one_comes_between_them(tmp_path):
    data, random = toy_data(tmp_path), np.random.default_rng(0)
    data.manifest.tags.clear()
    earlier = MODELS["compact"].task(data, 0).network()
    earlier.set_weights([w + random.uniform(0, 0.1, w.shape) for w in earlier.get_weights()])
    graph = Graph.of(earlier)
    (tmp_path / "earlier.onnx").write_bytes(with_weights(to_onnx(graph), graph))
    data.manifest.classes = ["high", "keen", "low"]
    later = MODELS["compact"].task(data, 1).network()
    take_weights(later, tmp_path / "earlier.onnx", ["high", "low"], data.manifest.classes)
    window = [random.normal(-40, 5, (1, 64, BANDS)).astype("f4")]
    for head, scores in later(window).items():
        np.testing.assert_allclose(np.array(scores)[..., [0, 2]], earlier(window)[head], atol=1e-5)
