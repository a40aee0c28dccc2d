"""Turn a survey of the sensors into figures, problems and cures."""

from collections.abc import Mapping
from contextlib import suppress

from wrist_intention.checking.report import NOT_USABLE, USABLE, Report
from wrist_intention.checking.survey import CameraTally, ImuTally, Pace, Survey
from wrist_intention.errors import UserError
from wrist_intention.recordings.sources import printable
from wrist_intention.recordings.units import gravity_fault
from wrist_intention.streaming.clocks import OBVIOUS_NS, spoken
from wrist_intention.streaming.samples import SECOND_NS, STEP_S, Hand
from wrist_intention.streaming.windows import FROZEN_NS, MAX_RATE_HZ, SILENT_NS

LOW_IMU_HZ = 9
LOW_CAMERA_HZ = 2
MANY = 0.01
"""The share of a sensor's messages above which a fault in them is worth a sentence."""


def describe(report: Report, survey: Survey, imus: Mapping[Hand, str], cameras: Mapping[Hand, str]) -> None:
    """Add every sensor to the report. Only a fault of one that would be used makes the whole unusable."""
    hands = {name: hand for hand, name in (*imus.items(), *cameras.items())}
    for name, imu in survey.imus.items():
        norm = imu.median_norm
        figures = {"samples": imu.pace.count, "median_norm": None if norm is None else round(norm, 3)}
        report.imu.append({"source": name, "hand": hands.get(name), **figures, **_pace(imu.pace)})
        _add(report, name, name in hands, *_imu_faults(name, imu), _clock_faults(name, imu.pace, survey))
    for name, camera in survey.cameras.items():
        figures = {"frames": camera.pace.count, "decoded": camera.decoded, **_size(camera)}
        report.cameras.append({"source": name, "hand": hands.get(name), **figures, **_pace(camera.pace)})
        _add(report, name, name in hands, *_camera_faults(camera), _clock_faults(name, camera.pace, survey))


def _add(report: Report, name: str, used: bool, grave: list[str], *light: list[str]) -> None:
    for fault in grave:
        report.add(f"{printable(name)} {fault}.", NOT_USABLE if used else USABLE)
    for faults in light:
        for fault in faults:
            report.add(f"{printable(name)} {fault}.")


def _pace(pace: Pace) -> dict[str, float]:
    gap = round(pace.longest_gap / SECOND_NS, 2)
    return {"rate_hz": round(pace.rate_hz, 2), "seconds": round(pace.seconds, 2), "longest_gap_s": gap}


def _size(camera: CameraTally) -> dict[str, int | None]:
    with suppress(UserError):
        if camera.example:
            height, width, _ = camera.example(0).shape
            return {"width": width, "height": height}
    return {"width": None, "height": None}


def _imu_faults(name: str, imu: ImuTally) -> tuple[list[str], list[str]]:
    """Return those that leave nothing to use, and those that the pipeline gets by with."""
    pace = imu.pace
    grave: list[str] = []
    light: list[str] = []
    if pace.count == 0:
        return ["gave no sample: check the sensor and its driver"], []
    if fault := gravity_fault(imu.median_norm, name):
        grave.append(fault)
    elif imu.invalid:
        (grave if imu.invalid > pace.count / 2 else light).append(
            f"has {imu.invalid} samples that are NaN, infinite or saturated, which are left out: check its range"
        )
    if pace.rate_hz > MAX_RATE_HZ * 1.05:
        grave.append(f"runs at {pace.rate_hz:.0f} Hz, above the limit of {MAX_RATE_HZ}: check the unit of its times")
    elif pace.seconds < STEP_S:
        grave.append(f"lasts {pace.seconds:.2f} s, too short for a step of {STEP_S} s: record for longer")
    elif pace.rate_hz < LOW_IMU_HZ:
        (grave if pace.rate_hz * SILENT_NS < SECOND_NS else light).append(
            f"runs at only {pace.rate_hz:.1f} Hz, which misses most of a wrist's motion: set it to 50 Hz or more"
        )
    if imu.longest_freeze >= FROZEN_NS:
        (grave if imu.longest_freeze > pace.seconds * SECOND_NS * 0.9 else light).append(
            f"is frozen at one value for {spoken(imu.longest_freeze)}, which counts as no data: "
            "restart it, or turn off its sleep mode"
        )
    return grave, light + _gap_faults(pace)


def _camera_faults(camera: CameraTally) -> tuple[list[str], list[str]]:
    pace = camera.pace
    grave: list[str] = []
    light: list[str] = []
    if pace.count == 0:
        return ["gave no frame: check the camera and its driver"], []
    if camera.failure:
        (light if camera.decoded else grave).append(
            f"gives no picture in {pace.count - camera.decoded} of {pace.count} frames. {camera.failure.rstrip('.')}"
        )
    if camera.blank > camera.decoded / 2:
        (grave if camera.blank == camera.decoded else light).append(
            f"is black or blank in {camera.blank} of {pace.count} frames: uncover the lens, and check the light"
        )
    if pace.count > 2 and 0 < pace.rate_hz < LOW_CAMERA_HZ:
        light.append(f"runs at only {pace.rate_hz:.1f} Hz, so looks may find no fresh frame: set it to 6 Hz or more")
    return grave, light + _gap_faults(pace)


def _gap_faults(pace: Pace) -> list[str]:
    faults = []
    if 0 < pace.gaps < pace.count / 2:
        gaps = "a gap of" if pace.gaps == 1 else f"{pace.gaps} gaps of up to"
        faults.append(f"has {gaps} {spoken(pace.longest_gap)}: check its link, its battery and its app's sleep")
    if pace.disordered > max(MANY * pace.count, 2) and not pace.clocks.faults:
        faults.append(f"has {pace.disordered} repeated or disordered stamps: have its driver stamp each reading")
    return faults


def _clock_faults(name: str, pace: Pace, survey: Survey) -> list[str]:
    if fault := pace.clocks.faults.get("") or survey.clocks.faults.get(name):
        return [f"has a clock fault: {fault}. For exact timing, have its driver stamp with the computer's clock"]
    if abs(pace.lag) > OBVIOUS_NS:
        return [
            f"has stamps {spoken(abs(pace.lag))} from the times at which they were received. That is right for a "
            "replay; otherwise set its clock, as estimates carry its stamps"
        ]
    return []
