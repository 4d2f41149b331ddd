"""The default model: a path RNN, entity vectors, and a ranker that weighs them."""
