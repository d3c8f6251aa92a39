"""Opens ONNX models in such a way that they can read no file and send no telemetry."""

import os

# ONNX Runtime reads this when it is imported, and would otherwise report each use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()  # on Windows, they go to the system's own tracing


def open_session(onnx: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a window to each core is faster than sharing each one
    options.log_severity_level = 4
    options.add_session_config_entry("session.load_model_format", "ONNX")
    # A model may name other files that hold its weights. No file lies below the null device.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(
        onnx, options, ["CPUExecutionProvider"], enable_fallback=False
    )
