"""Write every table of docs/performance.md that needs no deep model. Run: python -m benchmarks"""

import subprocess
import sys

for name in (
    "peers_density",
    "fitting",
    "peers_metrics",
    "peers_gaze",
    "reading",
    "slider",
    "scale",
    "cores",
    "interfaces",
):
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
