"""From Tikhonov regularization to support vectors: each page, and beside it its check."""
