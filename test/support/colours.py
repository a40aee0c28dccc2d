"""A small model whose answers a test can foresee. It has every graph of a real one, and needs no download.

While a hand moves it looks, and it commits to the colour that the cameras show.
"""

import onnx.parser

from wrist_intention.streaming.model import save_model
from wrist_intention.streaming.spec import BackboneSpec, CommitmentSpec, ModelSpec, MotionSpec, ObjectSpec, TriggerSpec

COLOURS = ("blue", "green", "red")
GRAPHS = {
    "motion": """(float[2,25,3] samples) => (float[2,3] features, float[2,1] verbs) {
        high = ReduceMax<axes=[1], keepdims=0>(samples)
        low = ReduceMin<axes=[1], keepdims=0>(samples)
        features = Sub(high, low)
        verbs = ReduceMax<axes=[1]>(features)
    }""",
    "backbone": """(uint8[1,32,32,3] pictures) => (float[1,3] embedding) <float full = {255}> {
        levels = Cast<to=1>(pictures)
        mean = ReduceMean<axes=[1,2], keepdims=0>(levels)
        embedding = Div(mean, full)
    }""",
    "policy": """(float[1,2,3] motion, float[1,3] state) => (float[1,2] scores) {
        moved = ReduceMax<axes=[2], keepdims=0>(motion)
        known = ReduceMax<axes=[1]>(state)
        scores = Sub(moved, known)
    }""",
    "core": """(float[1,2,3] motion, float[1,2,3] objects, float[1,3] state)
        => (float[1,3] probabilities, float[1] active, float[1] done, float[1,3] next_state)
        <float half = {0.5}, float sharp = {12}> {
        seen = ReduceMax<axes=[1], keepdims=0>(objects)
        kept = Mul(state, half)
        next_state = Add(kept, seen)
        logits = Mul(next_state, sharp)
        probabilities = Softmax(logits)
        moved = ReduceMax<axes=[1,2], keepdims=0>(motion)
        active = Tanh(moved)
        done = Sub(active, active)
    }""",
}


def save_colour_model(folder, commit_at=0.8, memory_s=0):
    backbone = BackboneSpec(name="test/colours", revision="0" * 40, height=32, width=32)
    spec = ModelSpec(
        recipe="test",
        intentions=COLOURS,
        hands=("right", "left"),
        cameras=("right", "left"),
        motion=MotionSpec(rate_hz=25, samples=25, verbs=("shake",)),
        objects=ObjectSpec(backbone=backbone, features=3, names=COLOURS, memory_s=memory_s),
        state_size=3,
        trigger=TriggerSpec(),
        commitment=CommitmentSpec(commit_at=commit_at),
    )
    head = '<ir_version: 8, opset_import: ["" : 17]> graph '
    files = {role: onnx.parser.parse_model(head + text).SerializeToString() for role, text in GRAPHS.items()}
    return save_model(folder, spec, files)
