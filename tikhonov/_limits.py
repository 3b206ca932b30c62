"""Size limits. Each is checked before the memory it guards is allocated."""

# The solvers factor dense matrices of this order: time grows as its cube, memory as its square.
MAX_CVXPY_ROWS = 5_000

# A whole Gram matrix of this order takes 3.2 GB.
MAX_GRAM_ROWS = 20_000

# A dense copy of sparse X with this many entries takes 2 GB.
MAX_DENSE_ENTRIES = 250_000_000

# Beyond this, (gamma <x, x'> + coef0) ** degree overflows or underflows on nearly any data.
MAX_DEGREE = 50
