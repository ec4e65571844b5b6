"""Non-neural rivals: embedders that turn graphs into vectors without labels, and an SVM."""
