"""Fitting models, and exporting them to ONNX. The only importer of Keras."""
