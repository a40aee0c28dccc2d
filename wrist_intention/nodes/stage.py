"""What the four nodes that run a model share."""

import time

from wrist_intention.errors import UserError
from wrist_intention.nodes.base import ERROR, OK, BaseNode
from wrist_intention.streaming.model import Model
from wrist_intention.streaming.samples import HANDS, Hand

STRANGER_S = 3.0
"""How long a message from a node with another model is reported."""


class StageNode(BaseNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.model = Model.load(self.parameter("model", "", "The model's folder. Empty: the default model."))
        self._stranger_until = 0.0

    def chosen_hands(self) -> list[Hand]:
        """Declare `hands`, and return those of them that the model knows."""
        names = self.parameter("hands", list(map(str, HANDS)), "The hands whose sensors are read.", choices=HANDS)
        hands = [hand for hand in self.model.spec.hands if hand in names]
        if not hands:
            raise UserError(f"The model reads only the {self.model.spec.hands[0]} hand: name it in `hands`.")
        return hands

    def same_model(self, model_hash: str, sender: str) -> bool:
        """Tell whether another node has this node's model, and complain if it has not."""
        if model_hash != self.model.hash:
            self._stranger_until = time.monotonic() + STRANGER_S
            self.report(
                "model",
                ERROR,
                f"{sender} has the model {model_hash}, and this node has {self.model.hash}, so they do not work "
                "together: give every node the same model, and start them again",
            )
        return model_hash == self.model.hash

    def diagnose(self) -> None:
        if time.monotonic() > self._stranger_until:
            self.report("model", OK, self.model.hash, folder=self.model.folder)
