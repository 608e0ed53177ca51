"""open_clip models: in PyTorch on a GPU, and prepared for ONNX Runtime on a CPU."""
