"""Draw accuracy against frames and against CPU, from what accuracy.py and paper.py wrote.

python benchmarks/plots.py WORK/triggers-0.json PAPER/results.json LOOK_MS RESNET_MS docs/images/frugality.png

LOOK_MS and RESNET_MS are the costs of a frame that speed.py prints.
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

TRIGGERS = {"learned": "learned policy", "motion": "motion threshold", "fixed_rate": "fixed rate"}
VARIANTS = {"oo": "OO", "mo": "MO", "con": "Con.", "mtr": "MTr."}
PAPER_SHARE = 0.29


def main(triggers: str, paper: str, look_ms: str, resnet_ms: str, output: str) -> None:
    runs, variants = json.loads(Path(triggers).read_text()), json.loads(Path(paper).read_text())
    figure = Figure((10, 3.8), layout="constrained")
    frames, cpu = figure.subplots(1, 2)
    for kind, label in TRIGGERS.items():
        points = [figures for name, figures in runs.items() if name.startswith(f"{kind}@")]
        accuracy = [100 * point["accuracy_100"] for point in points]
        frames.plot([100 * point["frames_share_in_episodes"] for point in points], accuracy, "o-", label=label)
        if kind == "learned":
            cost = float(look_ms) / float(resnet_ms) / PAPER_SHARE
            cpu.plot([point["frames_share_overall"] * cost for point in points], accuracy, "o-", label="default recipe")
    for key, name in VARIANTS.items():
        figures = variants[f"variant {key} uncut 0"]["stream"]
        place = figures["frames_share_overall"] / PAPER_SHARE, 100 * figures["accuracy_100"]
        cpu.plot(*place, "ks", label="the paper's variants" if name == "MO" else None, clip_on=False)
        cpu.annotate(name, place, xytext=(7, -9 if name == "OO" else 2), textcoords="offset points")
    frames.set(xlabel="Frames in episodes (%)", ylabel="Accuracy at 100% of an episode (%)")
    cpu.set_xscale("symlog", linthresh=0.02)
    cpu.set(xlabel="CPU of the CNN, in R", xlim=(0, 8), ylim=(0, 100))
    cpu.set_xticks([0, 0.04, 0.1, 0.25, 1, 4], ["0", "1/25", "1/10", "1/4", "1", "4"])
    for axes in (frames, cpu):
        axes.legend(loc="lower right")
        axes.grid(alpha=0.3)
    figure.savefig(output, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
