"""Where the scores come from: one file for each way to name a model in the spec."""
