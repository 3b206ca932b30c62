"""What a problem is: instance, kernels, losses, solution; and its primal, dual and gap."""

from tikhonov.model import _numpy_atoms, _validation
from tikhonov.model._accurate import enclosed_product as enclosed_product
from tikhonov.model._accurate import product as product
from tikhonov.model._claim import Claim as Claim
from tikhonov.model._enclosure import Enclosure as Enclosure
from tikhonov.model._features import NOISE_ROUNDOFFS as NOISE_ROUNDOFFS
from tikhonov.model._features import Features as Features
from tikhonov.model._features import pivoted_cholesky as pivoted_cholesky
from tikhonov.model._function import Function as Function
from tikhonov.model._instance import TILE_ENTRIES as TILE_ENTRIES
from tikhonov.model._instance import BaseInstance as BaseInstance
from tikhonov.model._instance import Instance as Instance
from tikhonov.model._instance import MulticlassInstance as MulticlassInstance
from tikhonov.model._instance import vary as vary
from tikhonov.model._kernels import RBF as RBF
from tikhonov.model._kernels import Formula as Formula
from tikhonov.model._kernels import Kernel as Kernel
from tikhonov.model._kernels import Linear as Linear
from tikhonov.model._kernels import Polynomial as Polynomial
from tikhonov.model._kernels import Precomputed as Precomputed
from tikhonov.model._kernels import kernel_from_dict as kernel_from_dict
from tikhonov.model._kernels import only_columns as only_columns
from tikhonov.model._search import minimize_convex as minimize_convex
from tikhonov.model._slopes import best_intercept as best_intercept
from tikhonov.model._slopes import has_slopes as has_slopes
from tikhonov.model._slopes import loss_slopes as loss_slopes
from tikhonov.model._slopes import optimal_intercepts as optimal_intercepts
from tikhonov.model._slopes import slopes_at as slopes_at
from tikhonov.model._solution import Solution as Solution
from tikhonov.model._support import support_vectors as support_vectors
from tikhonov.model._terms import Terms as Terms
from tikhonov.model._terms import relative_gap as relative_gap
from tikhonov.model._types import RESIDUE as RESIDUE
from tikhonov.model._types import UNIT_ROUNDOFF as UNIT_ROUNDOFF
from tikhonov.model._types import Array as Array
from tikhonov.model._types import Counted as Counted
from tikhonov.model._types import Indices as Indices
from tikhonov.model._types import Matrix as Matrix
from tikhonov.model._types import Progress as Progress
from tikhonov.model._types import silent as silent
from tikhonov.model._validation import FLOAT32_ROUNDOFF as FLOAT32_ROUNDOFF
from tikhonov.model._validation import ROUNDOFFS_PER_ENTRY as ROUNDOFFS_PER_ENTRY
from tikhonov.model._validation import dense as dense
from tikhonov.model._validation import finite_array as finite_array
from tikhonov.model._validation import number as number
from tikhonov.model._validation import points as points
from tikhonov.model._validation import positive as positive
from tikhonov.model._validation import vector as vector
from tikhonov.model.losses import built_in_losses as built_in_losses
from tikhonov.model.losses import is_built_in as is_built_in
from tikhonov.model.losses import is_hinge as is_hinge
from tikhonov.model.losses import resolve_loss as resolve_loss
from tikhonov.model.losses._epsilon_insensitive import EpsilonInsensitive as EpsilonInsensitive
from tikhonov.model.losses._loss import Loss as Loss
from tikhonov.model.losses._loss import QuadraticConjugate as QuadraticConjugate

atoms = _numpy_atoms
checked = _validation
