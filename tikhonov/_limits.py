"""Size limits. Each is checked before the memory it guards is allocated."""

# The solvers factor dense matrices of this order: time grows as its cube, memory as its square.
MAX_CVXPY_ROWS = 5_000

# A whole Gram matrix of this order takes 3.2 GB.
MAX_GRAM_ROWS = 20_000

# A dense copy of sparse X with this many entries takes 2 GB.
MAX_DENSE_ENTRIES = 250_000_000

# Beyond this, (gamma <x, x'> + coef0) ** degree overflows or underflows on nearly any data.
MAX_DEGREE = 50

# The exact path has a few breakpoints a row and each costs a few passes over K: minutes at worst.
MAX_EXACT_PATH_ROWS = 1_500

# A grid keeps a solution for each of its values, and costs a fit or a solve for each.
MAX_PATH_GRID = 10_000

# Of a data file, once unpacked. That much text holds about MAX_DENSE_ENTRIES numbers in full.
MAX_FILE_BYTES = 5_000_000_000

# Real data packs 2 to 50 times, and a bomb about 1,000 times or more. A small file may unpack to
# the floor whatever its ratio.
MAX_UNPACKING_RATIO = 200
UNPACKING_FLOOR_BYTES = 32_000_000

# Lines of a data file, and columns of a table. The longest line has room for every column.
MAX_FILE_LINES = 20_000_000
MAX_TABLE_COLUMNS = 1_000_000
MAX_LINE_BYTES = 32_000_000

# In a LIBSVM file. A weight vector this long takes 160 MB.
MAX_FEATURE_INDEX = 20_000_000

# A workbook or a sparse ARFF file is read a cell at a time, and its size does not bound its cells.
MAX_SHEET_CELLS = 50_000_000

# Leave-one-out errors come from the singular values of a factor of K: minutes at this order.
MAX_LEAVE_ONE_OUT_ROWS = 5_000

# Each pair of classes is a fit of its own, and this many classes make 19,900 pairs.
MAX_CLASSES = 200

# The reference solver factors a dense matrix with a row for each dual variable: 0.8 GB here.
MAX_REFERENCE_TERMS = 10_000

# It also holds X as balls: about 2 GB at this many entries.
MAX_REFERENCE_ENTRIES = 20_000_000

# Explicit features as balls take about 100 bytes each.
MAX_BALL_FEATURE_ENTRIES = 4_000_000

# Proven digits. A hundred rows take minutes at this many.
MAX_DIGITS = 10_000

# A certificate may come from anyone. Its size, its precision, and the kernel values at ordinary
# precision that rechecking it may cost (about three minutes).
MAX_CERTIFICATE_BYTES = 120_000_000
MAX_CERTIFICATE_BITS = 65_536
MAX_RECHECK_WORK = 150_000_000

# The proof of a problem's optimum holds each number as a rational, a few times: about 3 GB here.
MAX_PROVEN_ENTRIES = 5_000_000

# `check_problem` solves the problem a few times. Its data may have this many numbers.
MAX_PROBLEM_ENTRIES = 60_000_000

# An MPS, LP or SDPA file has about one number in 30 bytes, and is held as text a few times.
MAX_PROBLEM_FILE_BYTES = 300_000_000
