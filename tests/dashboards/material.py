"""Files as a lab has them."""

from PIL import Image

import workbench as wb

SCREEN = (1280, 1024)
GERMAN = {
    "image": "Bild",
    "subject": "Versuchsperson",
    "x": "Blick waagerecht",
    "y": "Blick senkrecht",
}


def write_german_study(folder):
    """Simulated fixations in a screen's coordinates, as a German Excel saves them, and pictures."""
    study = wb.simulate_study(3, 5, 6, size=(320, 240), seed=7)
    (folder / "Bilder").mkdir()
    for image in study.image.values:
        Image.fromarray(wb.stimulus(study, image).values).save(folder / "Bilder" / f"{image}.png")
    rows = wb.to_table(study)[list(GERMAN)].replace("sim01", "<b>Jörg</b>")
    rows[["x", "y"]] += [(SCREEN[0] - 320) / 2, (SCREEN[1] - 240) / 2]
    rows.rename(columns=GERMAN).to_csv(folder / "Blicke.csv", sep=";", decimal=",", index=False)
    options = {"columns": GERMAN, "screen": SCREEN, "px_per_degree": 10.5}
    return wb.read_fixations(folder / "Blicke.csv", stimuli=folder / "Bilder", **options)
