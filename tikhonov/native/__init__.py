"""All searching in floating point: the same problem without cvxpy, at sizes it cannot reach."""

from tikhonov.native._dense._newton import Smoothing as Smoothing
from tikhonov.native._dense._newton import line_search as line_search
from tikhonov.native._dense._spaces import Geometry as Geometry
from tikhonov.native._fit import fit as fit
from tikhonov.native._fit import prefixed as prefixed
from tikhonov.native._fit import quiet_fit as quiet_fit
from tikhonov.native._fit import strict_json as strict_json
from tikhonov.native._guess import best_intercept_and_scale as best_intercept_and_scale
from tikhonov.native._guess import dual_guess as dual_guess
from tikhonov.native._guess import quadratic_guess as quadratic_guess
from tikhonov.native._guess import smooth_guess as smooth_guess
from tikhonov.native._leave_one_out import leave_one_out as leave_one_out
from tikhonov.native._path._path import Path as Path
from tikhonov.native._path._path import path as path
from tikhonov.native._path._path import point as point
