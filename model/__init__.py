"""What is learned: encoders, recogniser, tracker, aligner, MLLM and training."""
