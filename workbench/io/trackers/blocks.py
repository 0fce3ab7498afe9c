"""Cut a table's samples into blocks, and place its messages among them."""

import numpy as np
import pandas as pd

from workbench.io import runs
from workbench.io.tables.cells import groups_of
from workbench.io.tables.labels import coded_labels, coded_subjects, is_among
from workbench.io.trackers.recording import Message

# A slide is what was presented, which may show the same picture as the one before it.
LABEL_ROLES = ("subject", "trial", "image", "slide")
RESTART = 100  # ms; a clock that goes back further than this has started again
# If it does so, or a label comes back, at over this share of the rows, they are just not in order.
SHUFFLED = 0.3
_CALIBRATION = "eyetracker calibration"
_NO_PICTURE = ["", "-", "no media", _CALIBRATION]


def split_blocks(rows: pd.DataFrame, tick: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows by block and time, with the block's position as ``trial``; and the blocks' labels.

    A block ends where a label changes or the clock restarts. `tick` is the clock's unit in ms.
    """
    rows = _with_text_labels(rows)
    subject = groups_of(rows, ["subject"])
    labels = groups_of(rows, LABEL_ROLES)
    time = rows["time"].to_numpy()
    order = runs.in_order(subject)
    starts_run = runs.changes(labels[order])
    restarts = _restarts(time[order], tick)
    goes_back = np.count_nonzero(restarts & ~runs.changes(subject[order]))
    returns = np.count_nonzero(starts_run) - (labels.max() + 1)
    if max(goes_back, returns) / len(rows) > SHUFFLED:
        order = runs.in_order(labels, time)
        starts_run = runs.changes(labels[order])
        restarts = _restarts(time[order], tick)
    rows = rows.iloc[order]

    starts = np.flatnonzero(starts_run | restarts)
    _check_filled_in(rows, starts)
    blocks = rows.filter(LABEL_ROLES).iloc[starts].astype(str).rename(columns={"trial": "label"})
    block = runs.spread(np.arange(len(starts)), starts, len(rows))
    rows = rows.assign(trial=block).iloc[runs.in_order(block, time[order])]
    return rows, _with_pictures(blocks.reset_index(drop=True))


def _restarts(time: np.ndarray, tick: float) -> np.ndarray:
    """Whether the clock has started again since the row before."""
    restarts = np.zeros(len(time), bool)
    earlier = np.flatnonzero(time[1:] < time[:-1])
    restarts[earlier + 1] = (time[earlier + 1] - time[earlier]) * tick < -RESTART
    return restarts


def _check_filled_in(rows: pd.DataFrame, starts: np.ndarray) -> None:
    """A label that stands on a trial's first row alone would make a trial of that one sample."""
    lengths = runs.lengths_of(starts, len(rows))
    for role in rows.columns.intersection(["subject", "trial", "image"]):
        is_blank = (rows[role].iloc[starts] == "").to_numpy()
        if not is_blank.all() and (lengths[~is_blank] == 1).all() and (lengths > 1).any():
            raise ValueError(
                f"Only single rows have their {role}, such as row {rows.index[starts[~is_blank][0]]}. "
                "Fill in every row's labels (unmerge merged cells)."
            )


def _with_text_labels(rows: pd.DataFrame) -> pd.DataFrame:
    labels = {role: coded_labels(rows[role]) for role in LABEL_ROLES[1:] if role in rows}
    if "subject" in rows:
        labels["subject"] = coded_subjects(rows["subject"])
    return rows.assign(**labels)


def _with_pictures(blocks: pd.DataFrame) -> pd.DataFrame:
    """A slide's name stands in for its picture's. A column that is all blank says nothing.

    A block that lacks the picture or the label that others have is the time between trials.
    """
    names = blocks.get("image", pd.Series("", blocks.index))
    if "slide" in blocks:
        names = names.mask(names == "", blocks["slide"])
    blocks = blocks.drop(columns=["image", "slide"], errors="ignore")
    if names.isin(["", "-"]).all():
        is_labelled = blocks.get("label", names) != ""
        return blocks.assign(is_shown=is_labelled) if is_labelled.any() else blocks
    has_picture = ~is_among(names, _NO_PICTURE)
    is_shown = has_picture if has_picture.any() else ~is_among(names, [_CALIBRATION])
    return blocks.assign(image=names.where(has_picture, ""), is_shown=is_shown)


def messages_among(texts: pd.Series, times: np.ndarray, block: pd.Series) -> tuple[Message, ...]:
    """Place messages among blocks. `texts` and `block` are indexed by their rows in the table."""
    if texts.empty:
        return ()
    block = block.sort_index()
    before = np.append(-1, block)[block.index.searchsorted(texts.index, "right")]
    after = np.append(block, -2)[block.index.searchsorted(texts.index)]
    fields = zip(times, texts, before.tolist(), (before == after).tolist(), strict=True)
    return tuple(
        Message(time, " ".join(text.split()), number, is_inside)
        for time, text, number, is_inside in fields
        if not np.isnan(time)
    )
