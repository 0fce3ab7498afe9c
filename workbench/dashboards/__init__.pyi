from .consistency import ioc as ioc
from .density_fit import loso as loso
from .frames import video as video
from .leaderboard import models as models
from .probes import posner as posner
