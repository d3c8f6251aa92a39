"""ONNX Runtime, kept from the network and from every file."""

import os

# Or it reports each use to Microsoft. It reads this when it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


def open_session(onnx: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a window to each core is faster than sharing each one
    options.log_severity_level = 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # A model may name other files that hold its weights. There are none below this.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(
        onnx, options, ["CPUExecutionProvider"], enable_fallback=False
    )
