"""Runs a bundle's ONNX graph."""

import numpy as np

from prognosig_contracts.errors import BundleError
from prognosig_contracts.tables import Floats
from prognosig_contracts.telemetry import disable_telemetry

INPUT, OUTPUT = "features", "output"


class OnnxLearner:
    def __init__(self, graph: bytes) -> None:
        disable_telemetry()
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # The graphs are small: a thread pool would cost more than it saves, and spin between requests.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        # Otherwise bytes that were checked as ONNX could be taken for the runtime's own format.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        try:
            self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base class.
            raise BundleError(f"ONNX Runtime cannot load the model: {error}. Upgrade it, or train again.") from None

    def __call__(self, features: Floats) -> Floats:
        # The runtime takes exponentials in pairs, and rounds a last odd one differently.
        even = np.concatenate([features, features[-1:]]) if len(features) % 2 else features
        return self._session.run([OUTPUT], {INPUT: even})[0][: len(features)]
