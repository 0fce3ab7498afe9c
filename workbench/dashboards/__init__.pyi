from .consistency import ioc as ioc
from .density_fit import loso as loso
from .frames import video as video
from .leaderboard import models as models
from .looking import following as following
from .objects import semantic as semantic
from .probes import posner as posner
from .traces import detection as detection
