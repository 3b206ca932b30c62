"""The letters that we invent for each kind of thing, in the order in which we try them."""

MULTIPLIERS = "lambda mu nu eta theta kappa pi rho sigma tau"
MATRIX_MULTIPLIERS = "Lambda Gamma Theta Omega Psi"
UNKNOWNS = "t z x", "x z w", "X W Z"  # by their rank
SHARES = "alpha beta gamma delta eta theta"
VECTORS, MATRICES = "s v u r t z", "V S U R T Z"
DATA_VECTORS, DATA_MATRICES = "a c g h p q", "A B D E F G H M N"
SIZES = "n d k p r l"
