from ._cases._battery import battery as battery
from ._cases._qp_battery import qp_battery as qp_battery
from ._check_conditions import check_conditions as check_conditions
from ._formulation._check import check_formulation as check_formulation
from ._solver._check import check_solver as check_solver
