from ._cases._battery import battery as battery
from ._check_conditions import check_conditions as check_conditions
from ._check_solver import check_solver as check_solver
from ._formulation._check import check_formulation as check_formulation
