from .density_fit import loso as loso
