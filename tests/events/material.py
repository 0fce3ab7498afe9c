import numpy as np
import pandas as pd


def three_looks(rate):
    time = np.arange(0, 1500, 1000 / rate)
    x = np.interp(time, [480, 520, 980, 1020], [100, 400, 400, 700])
    return pd.DataFrame({"time": time + 5000, "x": x, "y": 300.0})
