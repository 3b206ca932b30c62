"""From a fitted estimator or a model file, and the data, to the claims that it makes."""
