from ._audit import audit as audit
from ._readers._model_files import ModelFile as ModelFile
from ._variant_claims import with_hard_margin as with_hard_margin
