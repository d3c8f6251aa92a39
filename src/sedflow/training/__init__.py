"""What all models share: the training loop, batches, layers, and export to ONNX."""
