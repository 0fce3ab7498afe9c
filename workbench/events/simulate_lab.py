"""A simulated lab's folder, whose truth is known."""

import io
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from workbench import schema
from workbench.io.stimuli import match_stimuli
from workbench.io.study import build_study, describe_images
from workbench.runtime import progress
from workbench.runtime.for_each import for_each
from workbench.schema import history
from workbench.simulation import scenes
from workbench.simulation.lab import design
from workbench.simulation.lab.asc import as_asc
from workbench.simulation.lab.design import Participant, Picture
from workbench.simulation.lab.folder import check_replaceable, write
from workbench.simulation.lab.trials import Trial, run_trials

_RATES = (250, 500, 1000)  # EyeLink's, at which each sample has a whole ms of its own
_MOST_TRIALS = 20_000  # about 1.4 GB at 500 Hz
_LARGEST_ERROR = 2  # degrees

_CALIBRATION = {  # in the order of `Participant.calibration`, row by row
    "true_offset_x": ("calibration error in x at the centre", "deg"),
    "true_offset_y": ("calibration error in y at the centre", "deg"),
    "true_slope_xu": ("calibration error in x, per degree to the right", "1"),
    "true_slope_yu": ("calibration error in y, per degree to the right", "1"),
    "true_slope_xv": ("calibration error in x, per degree downwards", "1"),
    "true_slope_yv": ("calibration error in y, per degree downwards", "1"),
}
_MEANINGS = _CALIBRATION | {
    "true_x": ("horizontal position, without the calibration error", "px"),
    "true_y": ("vertical position, without the calibration error", "px"),
    "planted": ("whether this is an extra look at the target", "1"),
    "heavy_loss": ("whether the tracker lost the eye for much of the trial", "1"),
}

_README = """\
Everything in this folder is SIMULATED. No person was recorded.
Gaze workbench wrote it, with simulate_lab({arguments}).

recordings/       An EyeLink ASC file for each participant.
pictures/         Drawn scenes. Each was shown for {viewing_time} ms, after a fixation cross.
participants.csv  Each participant's group.
areas.csv         A target and a control area on each picture, in the picture's pixels.

With probability {effect}, a look goes to the target if it begins
- from {cued[0]} to {cued[1]} ms after the picture appears, in the condition "cued";
- from {expert[0]} to {expert[1]} ms, in the group "expert".
"""


def simulate_lab(
    folder: str | PathLike[str],
    *,
    participants: int = 32,
    images: int = 12,
    rate: int = 500,
    effect: float = 0.8,
    calibration_error: float = 0.4,
    heavy_loss: bool = True,
    seed: int = 0,
) -> xr.Dataset:
    """Write a simulated lab's EyeLink files, pictures and tables, and return what truly happened.

    Two groups, "novice" and "expert", see each picture once for 3 s after a fixation cross. Half of
    a participant's pictures are in the condition "free", and half are "cued".

    Parameters
    ----------
    folder
        A new or empty folder. It gets ``recordings/``, ``pictures/``, ``participants.csv``,
        ``areas.csv`` and ``README.txt``. An earlier simulated lab there is replaced, if none of
        its files was changed or would be left over.
    participants, images
        How many there are. Multiples of 4 balance the design fully.
    rate
        Samples a second: 250, 500 or 1000.
    effect
        The chance that a look goes to the target area instead of elsewhere, if it begins at 500 to
        1500 ms in the condition "cued", or at 2000 to 3000 ms in the group "expert". With 0,
        neither groups nor conditions differ.
    calibration_error
        The mean size of the participants' offsets in degrees, up to 2. The error also changes
        across the screen, in proportion to this.
    heavy_loss
        Whether over 40% of the samples are lost in all of the last participant's trials, and in
        one trial each of p01, p06, p11 and so on.
    seed
        The same arguments and seed give the same files.

    Returns
    -------
    A study of every fixation on a picture, clipped to the time for which that was shown. It
    includes each trial's first, on the cross. ``x`` and ``y`` are as recorded, and ``true_x`` and
    ``true_y`` are without the calibration error. Each fixation also has its ``group``,
    ``condition``, ``correct`` and ``rt``, and ``planted`` and ``heavy_loss`` as 1 or 0.

    Notes
    -----
    For an eye at u degrees to the right of the picture's centre and v below it, the error in x is
    ``true_offset_x + true_slope_xu * u + true_slope_xv * v`` degrees, and likewise in y.

    Examples
    --------
    >>> truth = wb.simulate_lab("lab", participants=4, images=2)
    >>> trials = wb.to_table(truth.where(truth["order"] == 1))
    >>> trials[["image", "subject", "group", "condition"]].head(4)
             image subject   group condition
    0  scene01.png     p01  novice      free
    1  scene01.png     p02  expert      free
    2  scene01.png     p03  novice      cued
    3  scene01.png     p04  expert      cued
    """
    _check_counts(participants, images, seed)
    _check_sizes(effect, calibration_error)
    schema.check_choice("rate", rate, _RATES)
    arguments = {
        "participants": int(participants),
        "images": int(images),
        "rate": int(rate),
        "effect": float(effect),
        "calibration_error": float(calibration_error),
        "heavy_loss": bool(heavy_loss),
        "seed": int(seed),
    }
    # A generator for each, so that one participant's draws never change another's.
    for_pictures, *randoms = np.random.default_rng(seed).spawn(1 + participants)
    pictures = [design.make_picture(n, seed, for_pictures) for n in range(images)]
    lossy = design.lossy_trial_counts(participants, images) if heavy_loss else [0] * participants
    people = [
        design.make_participant(n, pictures, calibration_error, lossy[n], random)
        for n, random in enumerate(randoms)
    ]

    root = Path(folder).expanduser()
    texts = {
        "README.txt": _readme(arguments),
        "participants.csv": _participants_csv(people),
        "areas.csv": _areas_csv(pictures),
    }
    picture_names = [f"pictures/{picture.name}" for picture in pictures]
    recording_names = [f"recordings/{person.name}.asc" for person in people]
    check_replaceable(root, [*texts, *picture_names, *recording_names])
    for name, text in texts.items():
        write(root, name, text.encode())
    for name, png in zip(picture_names, for_each(_png, pictures, stage="Drawing"), strict=True):
        write(root, name, png)

    step = 1000 // int(rate)
    rows: list[dict[str, Any]] = []
    with progress.reporting() as report:
        for n, (person, random) in enumerate(zip(people, randoms, strict=True)):
            report("Simulating participants", n / participants)
            trials = run_trials(person, effect, step, random)
            write(root, recording_names[n], as_asc(person, trials, step, random))
            rows += _true_fixations(person, trials)
    return _as_study(pd.DataFrame(rows), pictures, root, arguments)


def _check_counts(participants: int, images: int, seed: int) -> None:
    least = {"participants": (participants, 2), "images": (images, 2), "seed": (seed, 0)}
    for name, (value, lowest) in least.items():
        if not isinstance(value, int | np.integer) or value < lowest:
            raise ValueError(f"{name} must be a whole number of at least {lowest}, not {value!r}.")
    if participants * images > _MOST_TRIALS:
        raise ValueError(f"That is over the limit of {_MOST_TRIALS:,} trials. Simulate fewer.")


def _check_sizes(effect: float, calibration_error: float) -> None:
    if not 0 <= effect <= 1:
        raise ValueError(f"effect must be a probability from 0 to 1, not {effect!r}.")
    if not 0 <= calibration_error <= _LARGEST_ERROR:
        raise ValueError(
            f"calibration_error must be from 0 to {_LARGEST_ERROR} degrees, "
            f"not {calibration_error!r}."
        )


def _readme(arguments: dict[str, Any]) -> str:
    return _README.format(
        arguments=", ".join(f"{name}={value}" for name, value in arguments.items()),
        viewing_time=design.VIEWING_TIME,
        effect=arguments["effect"],
        cued=design.CUED_PERIOD,
        expert=design.EXPERT_PERIOD,
    )


def _participants_csv(people: list[Participant]) -> str:
    rows = [(person.name, person.group) for person in people]
    return pd.DataFrame(rows, columns=["subject", "group"]).to_csv(index=False)


def _areas_csv(pictures: list[Picture]) -> str:
    rows = []
    for picture in pictures:
        for area, on_screen in {"target": picture.target, "control": picture.control}.items():
            centre = on_screen - picture.corner
            left, top = centre - design.AREA_RADIUS
            right, bottom = centre + design.AREA_RADIUS
            rows.append((picture.name, area, left, top, right, bottom))
    columns = ["image", "area", "left", "top", "right", "bottom"]
    return pd.DataFrame(rows, columns=columns).to_csv(index=False)


def _png(picture: Picture) -> bytes:
    content = io.BytesIO()
    scenes.draw(picture.scene, *picture.size).save(content, "PNG")
    return content.getvalue()


def _true_fixations(person: Participant, trials: list[Trial]) -> Iterator[dict[str, Any]]:
    """A row for each look that overlaps a picture's time on the screen, clipped to that time."""
    calibration = dict(zip(_CALIBRATION, person.calibration.ravel(), strict=True))
    for number, trial in enumerate(trials, start=1):
        picture = trial.showing.picture
        looks = [look for look in trial.looks if look.onset < design.VIEWING_TIME]
        for order, look in enumerate(looks, start=1):
            x, y = look.recorded - picture.corner
            true_x, true_y = look.true - picture.corner
            onset = max(look.onset, 0)
            yield {
                "image": picture.name,
                "subject": person.name,
                "trial": number,
                "order": order,
                "x": x,
                "y": y,
                "onset": onset,
                "duration": min(look.end, design.VIEWING_TIME) - onset,
                "group": person.group,
                "condition": trial.showing.condition,
                "correct": trial.correct,
                "rt": trial.rt,
                "planted": look.planted,
                "heavy_loss": trial.showing.heavy_loss,
                "true_x": true_x,
                "true_y": true_y,
                **calibration,
            }


def _as_study(
    rows: pd.DataFrame, pictures: list[Picture], root: Path, arguments: dict[str, Any]
) -> xr.Dataset:
    images = match_stimuli([picture.name for picture in pictures], root / "pictures")
    study = build_study(
        rows,
        describe_images(images.index, images.assign(px_per_degree=design.PX_PER_DEGREE)),
        forced_start="keep",
        dataset="simulated lab",
        simulated=1,
        history=history.with_step({}, "simulate", "These are the simulated lab's true fixations."),
        seed=arguments["seed"],
        effect=arguments["effect"],
        cued_period=list(design.CUED_PERIOD),
        expert_period=list(design.EXPERT_PERIOD),
    )
    for name, (long_name, units) in _MEANINGS.items():
        study[name].attrs.update(long_name=long_name, units=units)
    return study
