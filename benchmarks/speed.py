"""The performance table: every cost beside the paper's, measured in one run on an idle machine.

    scripts/ros-env python benchmarks/speed.py STITCHED_TEST [--model DIR] [--seconds 120]

R is the CPU that the paper's CNN takes: 29% of 12 frames a second through ResNet-50, in eager fp32
torch on one thread.
"""

import argparse
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import live
import numpy as np
import torch

from wrist_intention.api import Model, Recording
from wrist_intention.learning.export import to_onnx
from wrist_intention.learning.paper.cnn import load_cnn, resolve
from wrist_intention.streaming.backbone import cached_backbone, embed
from wrist_intention.streaming.graphs import Graph
from wrist_intention.streaming.samples import FRAMES_PER_SECOND

PAPER_FRAMES = 0.29 * FRAMES_PER_SECOND


def cpu_of(call: Callable[[], object], repeats: int = 40) -> float:
    """The median CPU seconds of a call."""
    times = []
    for _ in range(repeats):
        began = time.process_time()
        call()
        times.append(time.process_time() - began)
    return float(np.median(times))


def resnet_seconds() -> tuple[float, float]:
    """A frame's cost in eager fp32 torch, and in ONNX Runtime with int8 convolutions."""
    torch.set_num_threads(1)
    network = load_cnn(resolve("microsoft/resnet-50", 224)).eval().requires_grad_(False)
    picture = torch.randint(256, (1, 224, 224, 3), dtype=torch.uint8)
    graph = to_onnx(network, {"pictures": picture}, ["embedding"])
    Graph(graph)  # loads ONNX Runtime with its telemetry off
    from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

    class Reader(CalibrationDataReader):
        inputs = iter([{"pictures": picture.numpy()}])

        def get_next(self) -> dict | None:
            return next(self.inputs, None)

    with tempfile.TemporaryDirectory() as folder:
        plain, small = Path(folder, "fp32.onnx"), Path(folder, "int8.onnx")
        plain.write_bytes(graph)
        quantize_static(plain, small, Reader(), activation_type=QuantType.QUInt8, per_channel=True, reduce_range=True)
        quantized = Graph(small)
    return cpu_of(lambda: network(picture)), cpu_of(lambda: quantized(pictures=picture.numpy()))


def command(*arguments: object) -> tuple[float, float]:
    """Return the CPU and the wall seconds of `wrist-intention ARGUMENTS`."""
    before, began = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
    subprocess.run(["wrist-intention", *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.monotonic() - began


def main(bags: Path, model: Path | None, seconds: float) -> None:
    recordings, objects = sorted(bags.glob("wearer_*")), Model.load(model).spec.objects
    assert objects, "the model has no cameras"
    backbone, picture = (
        cached_backbone(objects.backbone),
        np.zeros((objects.backbone.height, objects.backbone.width, 3)),
    )
    look = cpu_of(lambda: embed(backbone, picture.astype(np.uint8)))
    eager, int8 = resnet_seconds()
    offline, wall = command("predict", *recordings, *(("--model", model) if model else ()))
    length = sum(Recording(path).duration for path in recordings)
    graph = live.measure(recordings[0], model, seconds)

    def share(cores: float) -> str:
        ratio = PAPER_FRAMES / cores
        return f"R / {ratio * eager:.1f} (int8 R / {ratio * int8:.1f}; {cores:.1%} of a core)"

    rows = {
        "R": f"{PAPER_FRAMES * eager:.1%} of a core; {1000 * eager:.0f} ms a frame, {1000 * int8:.0f} ms in int8",
        "One look": f"{1000 * look:.0f} ms",
        "`predict`": f"{share(offline / length)}; {length / wall:.0f} times real time",
        "The live graph": share(graph["cpu_cores"]),
        "The live graph, wearer still": share(graph["cpu_cores_still"]),
        "Delay, median / 99th percentile": f"{graph['latency_median_ms']:.0f} ms / {graph['latency_p99_ms']:.0f} ms",
        "Resident memory": f"{graph['memory_mb']:.0f} MB ({graph['memory_pss_mb']:.0f} MB with shared pages once)",
        "Start to first estimate": f"{graph['first_estimate_s']:.1f} s",
        "`--help`": f"{np.median([command('--help')[1] for _ in range(9)]):.2f} s",
    }
    print("| | Measured |\n|---|---|", *(f"| {name} | {value} |" for name, value in rows.items()), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("bags", type=Path)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--seconds", type=float, default=120.0)
    main(**vars(parser.parse_args()))
