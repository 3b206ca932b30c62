"""The audit of fitted models: readers turn a model into claims, and each claim is judged."""
