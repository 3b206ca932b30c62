"""The report, as plain data. `render` has its forms for the eye."""

from tikhonov.report._cell import BY_RESIDUE as BY_RESIDUE
from tikhonov.report._cell import NO_OPTIMUM as NO_OPTIMUM
from tikhonov.report._cell import NOISE_DIGITS as NOISE_DIGITS
from tikhonov.report._cell import PASSING_DIGITS as PASSING_DIGITS
from tikhonov.report._cell import Cell as Cell
from tikhonov.report._cell import Solve as Solve
from tikhonov.report._cell import shown as shown
from tikhonov.report._findings import Check as Check
from tikhonov.report._findings import Points as Points
from tikhonov.report._findings import PrintedBracket as PrintedBracket
from tikhonov.report._findings import Result as Result
from tikhonov.report._findings import Status as Status
from tikhonov.report._findings import Verdict as Verdict
from tikhonov.report._findings import installed_versions as installed_versions
from tikhonov.report._report import Report as Report
from tikhonov.report._report import VerificationError as VerificationError
