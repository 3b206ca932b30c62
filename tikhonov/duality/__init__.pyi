from ._comparison._compare import Comparison as Comparison
from ._comparison._compare import NotComparable as NotComparable
from ._derive import derive as derive
from ._in_numbers._checkable import DerivedConditions as DerivedConditions
