import numpy as np
import pandas as pd

import workbench as wb


def three_looks(rate):
    time = np.arange(0, 1500, 1000 / rate)
    x = np.interp(time, [480, 520, 980, 1020], [100, 400, 400, 700])
    return pd.DataFrame({"time": time + 5000, "x": x, "y": 300.0})


def a_wide_and_a_narrow_trial():
    """Gaze of unknown scale. On the first trial's scale, the second's three looks are one."""
    wide = three_looks(250).assign(subject="wide")
    narrow = wide.assign(subject="narrow", x=400 + wide.x / 100)
    return wb.read_gaze([wide, narrow])
