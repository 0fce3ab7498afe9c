"""What the pages of a dashboard have opened or made, for all of them to offer."""

from itertools import count
from typing import NamedTuple

from workbench.dashboards.state.steps import Step, Steps

# Each kind of item in words. Those from "fit" on belong to a study.
KINDS = {
    "study": "fixations",
    "gaze": "raw gaze",
    "objects": "rated objects",
    "samples": "heads and their gaze",
    "follower": "gaze-following model",
    "fit": "fit",
    "maps": "saliency maps",
    "areas": "areas of interest",
    "trials": "reaction times",
}


class Item(NamedTuple):
    """Data, or the step that will give them."""

    kind: str
    name: str
    step: Step
    of: str = ""  # the name of the study that it belongs to
    is_built_in: bool = False  # so every workspace has it, and none saves it


class Workspace:
    """Items by their kind, their study and their name."""

    def __init__(self) -> None:
        self.steps = Steps()
        self._items: dict[tuple[str, str, str], Item] = {}

    @property
    def own(self) -> list[Item]:
        """The items that the user opened or made."""
        return [item for item in self._items.values() if not item.is_built_in]

    def offered(self, kind: str, of: str = "") -> dict[str, Item]:
        """The items of one kind by name, the user's own first."""
        items = [item for item in self._items.values() if (item.kind, item.of) == (kind, of)]
        return {item.name: item for item in sorted(items, key=lambda item: item.is_built_in)}

    def put(self, item: Item) -> None:
        """Add an item in place of any with its name."""
        self._items[item.kind, item.of, item.name] = item

    def add(self, item: Item) -> Item:
        """Add an item, with a number after its name if another has that. Gives it as it is kept."""
        others = self.offered(item.kind, item.of)
        names = (item.name if number == 1 else f"{item.name} {number}" for number in count(1))
        name = next(name for name in names if name not in others or others[name].step is item.step)
        item = item._replace(name=name)
        self.put(item)
        return item

    def holds(self, step: Step) -> bool:
        """Whether a step gives one of the user's own items."""
        return any(item.step is step for item in self.own)
