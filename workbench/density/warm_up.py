"""Compile the common kernels ahead of their first use. Run: python -m workbench.density.warm_up"""

from workbench.density.densities import densities
from workbench.density.fit import fit
from workbench.simulation.observers import simulate_study, true_densities


def warm_up() -> None:
    """Fit and draw a tiny study, which leaves the machine code in the cache for other processes.

    The plain fit comes first, since somebody may be about to ask for it.
    """
    study = simulate_study(2, 3, 4, size=(64, 48))
    densities(fit(study)).compute()
    densities(fit(study, model=true_densities(study), hold={"tilt": 0.5})).compute()


if __name__ == "__main__":
    warm_up()
