"""Large simulated files, in the shapes that labs have."""

import numpy as np
import pandas as pd

SCREEN = (1920, 1080)


def fixations(rows=1_000_000, per_trial=10, subjects=100):
    """Text labels, and two columns of the experiment's."""
    rng = np.random.default_rng(0)
    trial = np.arange(rows) // per_trial
    images = rows // per_trial // subjects
    duration = rng.gamma(6, 40, rows).round() + 40
    end = pd.Series(duration + 30).groupby(trial).cumsum()
    image = pd.Series(trial % images * 7 % images)
    return pd.DataFrame(
        {
            "subject": pd.Series(trial // images).map("p{:03d}".format),
            "image": image.map("scene_{:04d}.jpg".format),
            "x": rng.uniform(1, SCREEN[0] - 1, rows).round(1),
            "y": rng.uniform(1, SCREEN[1] - 1, rows).round(1),
            "onset": (end - duration).astype(int),
            "duration": duration.astype(int),
            "trial": trial % images + 1,
            "condition": np.where(image % 2, "search", "memory"),
        }
    )


def wide_fixations(rows=1_000_000):
    """With twenty more columns, of trials and of fixations."""
    rng = np.random.default_rng(1)
    table = fixations(rows)
    trial = np.arange(rows) // 10
    for n in range(5):
        table[f"factor_{n}"] = np.array(["low", "middle", "high"])[(trial + n) % 3]
        table[f"rating_{n}"] = rng.integers(1, 8, trial[-1] + 1)[trial]
        table[f"latency_{n}"] = rng.integers(200, 3000, trial[-1] + 1)[trial]
        table[f"measure_{n}"] = rng.normal(5, 2, rows).round(4)
    return table


def samples(lengths, lost=0.03):
    """Trials of so many samples at 1000 Hz. A share of them is `lost`, in blinks of 100 ms."""
    rng = np.random.default_rng(0)
    count = sum(lengths)
    places = rng.uniform(100, 1000, (count // 280 + 1, 2))
    knots = (np.arange(len(places))[:, None] * 280 + [0, 250]).ravel()
    x, y = (np.interp(np.arange(count), knots, axis.repeat(2)) for axis in places.T)
    is_lost = (rng.random(count // 100 + 1) < lost).repeat(100)[:count]
    trial = np.arange(len(lengths)).repeat(lengths)
    table = pd.DataFrame(
        {
            "time": 1_000_000 + np.arange(count),
            "x": (x + rng.normal(0, 0.4, count)).round(1),
            "y": (y + rng.normal(0, 0.4, count)).round(1),
            "pupil": rng.normal(1200, 30, count).round(),
            "subject": "p01",
            "trial": trial + 1,
            "image": pd.Series(range(len(lengths))).map("scene_{:04d}.jpg".format).array[trial],
        }
    )
    table.loc[is_lost, ["x", "y", "pupil"]] = np.nan
    return table


def as_tobii(table):
    """The samples in 34 of Tobii Pro Lab's columns."""
    is_lost = table["x"].isna()
    number = np.arange(len(table)) // 280
    columns = {
        "Recording timestamp": (table["time"] - table["time"].iloc[0]) * 1000,
        "Computer timestamp": table["time"] * 1000 + 517,
        "Sensor": "Eye Tracker",
        "Project name": "Scenes",
        "Participant name": table["subject"],
        "Recording name": "Recording1",
        "Recording resolution height": SCREEN[1],
        "Recording resolution width": SCREEN[0],
        "Event": "",
        "Event value": "",
    }
    for eye, shift in (("", 0), ("left ", -4), ("right ", 4)):
        columns[f"Gaze point {eye}X"] = (table["x"] + shift).round().astype("Int64")
        columns[f"Gaze point {eye}Y"] = table["y"].round().astype("Int64")
    for eye in ("left", "right"):
        columns[f"Gaze direction {eye} X"] = (table["x"] / 3000 - 0.3).round(5)
        columns[f"Gaze direction {eye} Y"] = (table["y"] / 3000 - 0.2).round(5)
        columns[f"Pupil diameter {eye}"] = (table["pupil"] / 400).round(3)
        columns[f"Validity {eye}"] = np.where(is_lost, "Invalid", "Valid")
    columns |= {
        "Presented Stimulus name": table["image"].str.removesuffix(".jpg"),
        "Presented Media name": table["image"],
        "Presented Media width": SCREEN[0],
        "Presented Media height": SCREEN[1],
        "Eye movement type": np.where(is_lost, "EyesNotFound", "Fixation"),
        "Gaze event duration": 280,
        "Eye movement type index": number + 1,
        "Fixation point X": table["x"].groupby(number).transform("median").round().astype("Int64"),
        "Fixation point Y": table["y"].groupby(number).transform("median").round().astype("Int64"),
        "Group": "control",
    }
    return pd.DataFrame(columns)


def write_asc(table, path):
    """The samples as an EyeLink's, with a block for each trial and three events a second."""
    with path.open("w") as file:
        file.write("** SIMULATED\nMSG\t1 DISPLAY_COORDS 0 0 1919 1079\n")
        for trial, own in table.groupby("trial"):
            start, end = own["time"].iloc[[0, -1]]
            file.write(
                f"MSG\t{start} TRIALID {trial}\nSTART\t{start} \tLEFT\tSAMPLES\tEVENTS\n"
                "SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\n"
                f"MSG\t{start} !V IMGLOAD FILL {own['image'].iloc[0]}\n"
            )
            cells = own[["time", "x", "y", "pupil"]].assign(flags="...")
            cells.to_csv(file, sep="\t", na_rep=".", header=False, index=False, lineterminator="\n")
            for at in range(start, end - 280, 280):
                file.write(
                    f"EFIX L   {at}\t{at + 249}\t250\t  512.0\t  384.0\t   1200\n"
                    f"ESACC L  {at + 250}\t{at + 279}\t30\t512.0\t384.0\t612.0\t384.0\t2.80\t190\n"
                )
            file.write(f"END\t{end} \tSAMPLES\tEVENTS\tRES\t  35.00\t  35.00\n")
            file.write(f"MSG\t{end} !V TRIAL_VAR block {trial // 100}\nMSG\t{end} TRIAL_RESULT 0\n")
