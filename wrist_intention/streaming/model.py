"""The model folder: `model.json` and the files that it lists."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from wrist_intention.errors import UserError
from wrist_intention.storage import write_atomically
from wrist_intention.streaming.graphs import CPU, Graph
from wrist_intention.streaming.spec import FORMAT_VERSION, BackboneSpec, ModelSpec, Role

DEFAULT_MODEL = Path(__file__).resolve().parents[1] / "assets" / "default_model"
MANIFEST = "model.json"
MAX_MANIFEST_BYTES = 64 * 2**20
MAX_FILE_BYTES = 2**31


@dataclass(frozen=True)
class Model:
    """A model folder whose files have been checked against its manifest."""

    folder: Path
    spec: ModelSpec
    hash: str
    """Names the manifest, and through it every file."""

    @classmethod
    def load(cls, folder: Path | str | None = None) -> "Model":
        """Open a model folder, or the default model."""
        folder = Path(folder).expanduser() if folder else DEFAULT_MODEL
        if not (folder / MANIFEST).exists():
            raise UserError(f"{folder} holds no {MANIFEST}: give a folder that `train` or `teach` wrote.")
        manifest = _read(folder, MANIFEST, MAX_MANIFEST_BYTES)
        model = cls(folder, _parse(folder, manifest), hashlib.sha256(manifest).hexdigest()[:16])
        for role in model.spec.files:
            model.read(role)
        return model

    @property
    def outside_backbone(self) -> BackboneSpec | None:
        """The backbone that must come from the cache; None if the folder holds it, or the model has none."""
        return self.spec.objects.backbone if self.spec.objects and "backbone" not in self.spec.files else None

    def read(self, role: Role) -> bytes:
        if role not in self.spec.files:
            raise _damaged(self.folder, f"{MANIFEST} lists no {role} file")
        name = _file_name(role, self.spec.files[role])
        content = _read(self.folder, name, MAX_FILE_BYTES)
        if hashlib.sha256(content).hexdigest() != self.spec.files[role]:
            raise _damaged(self.folder, f"{name} does not match its checksum")
        return content

    def graph(self, role: Role, threads: int = 1, provider: str = CPU) -> Graph:
        try:
            graph = Graph(self.read(role), threads, provider)
        except UserError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise _damaged(self.folder, f"its {role} graph does not load: {str(error).splitlines()[0]}") from error
        spec = self.spec
        sizes = {"state": spec.state_size, "probabilities": len(spec.intentions)}
        for name in sizes.keys() & graph.shapes.keys():
            if isinstance(size := graph.shapes[name][-1], int) and size != sizes[name]:
                raise _damaged(self.folder, f"its {role} graph does not fit {MANIFEST}")
        return graph


def check_output(folder: Path) -> None:
    """Refuse, before any long work, a place where no model can be saved without loss."""
    if folder.exists() and not folder.is_dir():
        raise UserError(f"{folder} is a file: give a folder for the model.")
    if (folder / MANIFEST).exists():
        _parse(folder, _read(folder, MANIFEST, MAX_MANIFEST_BYTES))


def save_model(folder: Path, spec: ModelSpec, files: Mapping[Role, bytes]) -> Model:
    """Write a model. One that is already there stays whole until its manifest is replaced."""
    check_output(folder)
    folder.mkdir(parents=True, exist_ok=True)
    before = _parse(folder, (folder / MANIFEST).read_bytes()).files if (folder / MANIFEST).exists() else {}
    digests = {role: hashlib.sha256(content).hexdigest() for role, content in files.items()}
    for role, content in files.items():
        write_atomically(folder / _file_name(role, digests[role]), content)
    manifest = spec.model_copy(update={"files": digests}).model_dump_json(indent=1) + "\n"
    write_atomically(folder / MANIFEST, manifest.encode())
    for role, digest in before.items() - digests.items():
        (folder / _file_name(role, digest)).unlink(missing_ok=True)
    return Model.load(folder)


def _file_name(role: Role, digest: str) -> str:
    return f"{role}-{digest[:12]}.{'safetensors' if role == 'weights' else 'onnx'}"


def _read(folder: Path, name: str, limit: int) -> bytes:
    path = folder / name
    if not path.resolve().is_relative_to(folder.resolve()):
        raise UserError(f"{path} is a link that leaves the model folder: replace it with the file itself.")
    if not path.is_file():
        raise _damaged(folder, f"{name} is missing")
    if path.stat().st_size > limit:
        raise _damaged(folder, f"{name} is larger than {limit >> 20} MiB")
    return path.read_bytes()


def _parse(folder: Path, manifest: bytes) -> ModelSpec:
    try:
        fields = json.loads(manifest)
        if fields["format_version"] > FORMAT_VERSION:
            raise UserError(
                f"The model in {folder} has format {fields['format_version']}, and this release reads "
                f"up to {FORMAT_VERSION}: upgrade wrist_intention."
            )
        return ModelSpec.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(folder, f"{MANIFEST}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise _damaged(folder, f"{MANIFEST} is not a wrist_intention manifest") from error


def _damaged(folder: Path, cause: str) -> UserError:
    return UserError(f"The model in {folder} is damaged ({cause}): copy it again, or train into another folder.")
