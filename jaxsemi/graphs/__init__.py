"""From a `GraphSet` to what the networks run on: colours, folding, padded batches."""
