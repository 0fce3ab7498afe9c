from .pictures import density as density
from .pictures import density_styles as density_styles
from .pictures import fixations as fixations
from .pictures import scanpaths as scanpaths
from .theme import enable as enable
from .theme import export as export
