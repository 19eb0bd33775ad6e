"""Tunes a kernel and runs it in the daemon, with no Vulkan in this process.

With wgtune installed under PREFIX and a daemon listening at SOCKET:

    protoc -I PREFIX/include --python_out=. --pyi_out=. --grpc_out=. \
        --plugin=protoc-gen-grpc="$(command -v grpc_python_plugin)" \
        PREFIX/include/wgtune/v1/*.proto
    glslc -o saxpy.spv saxpy.comp
    python3 saxpy.py SOCKET saxpy.spv
"""

# The stubs exist only once they are generated, and grpcio ships without types.
# mypy: disable-error-code="import-not-found, import-untyped"

import argparse
import sys
from array import array
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import grpc
from wgtune.v1.job_pb2 import Job
from wgtune.v1.job_spec_pb2 import Arg, JobSpec, Space, Values
from wgtune.v1.tuner_pb2 import (
    BufferPart,
    DispatchRequest,
    JobRequest,
    LookUpReply,
    SubmitRequest,
    UploadRequest,
)
from wgtune.v1.tuner_pb2_grpc import TunerStub

ITEMS = 1 << 19
RUNS = 3
# gRPC refuses messages of over 4 MiB.
PART_BYTES = 1 << 20


def parts(data: bytes) -> Iterator[tuple[int, bytes]]:
    for offset in range(0, len(data), PART_BYTES):
        yield offset, data[offset : offset + PART_BYTES]


def upload_job(tuner: TunerStub, module: bytes) -> JobSpec:
    upload = tuner.Upload(UploadRequest(data=part) for _, part in parts(module))
    spec = JobSpec(
        name="saxpy",
        module_sha256=upload.sha256,
        sizes={"n": ITEMS},
        args={"x": Arg(count="n"), "y": Arg(count="n")},
        push={"scale": Values(values=["0.5"])},
        space=Space(local_x=["32", "64", "128", "256"]),
    )
    # The field's name is a Python keyword.
    getattr(spec, "global").append("n")
    return spec


def tune(tuner: TunerStub, spec: JobSpec) -> None:
    queued = tuner.Submit(SubmitRequest(spec=spec))
    *_, job = tuner.Watch(JobRequest(id=queued.id))
    if job.state == Job.DONE:
        print(f"pinned {job.best.local[0]}, {job.gain.ratio:.2f}x the baseline's speed")
    elif job.state == Job.INCONCLUSIVE:
        print("the timings would not settle, so nothing is pinned")
    else:
        sys.exit(f"tuning failed: {job.error}")


def requests(spec: JobSpec, inputs: dict[str, bytes]) -> Iterator[DispatchRequest]:
    """One stream's requests. Its buffers stay on the device from each to the next."""
    yield DispatchRequest(spec=spec)
    for name, data in inputs.items():
        for offset, part in parts(data):
            write = BufferPart(name=name, offset=offset, data=part)
            yield DispatchRequest(writes=[write])
    for _ in range(RUNS):
        yield DispatchRequest(push={"scale": Values(values=["2"])}, run=True)
    yield DispatchRequest(reads=["y"])


def run(tuner: TunerStub, spec: JobSpec) -> bool:
    x = array("f", range(ITEMS))
    y = array("f", [1] * ITEMS)
    output = bytearray()
    for reply in tuner.Dispatch(requests(spec, {"x": x.tobytes(), "y": y.tobytes()})):
        if reply.HasField("look_up"):
            source = LookUpReply.Source.Name(reply.look_up.source)
            print(f"running the {source.lower()}")
        if reply.time_us > 0:
            print(f"ran in {reply.time_us:.0f} us")
        output += reply.read.data
    right = sum(value == 1 + RUNS * 2 * i for i, value in enumerate(array("f", output)))
    print(f"{right} of {ITEMS} items are right")
    return right == ITEMS


def main() -> int:
    parser = argparse.ArgumentParser(description="Tunes and runs saxpy.")
    parser.add_argument("socket", help="the daemon's, as `wgtune status` shows it")
    parser.add_argument("module", type=Path, help="saxpy.comp, compiled")
    arguments = parser.parse_args()
    with grpc.insecure_channel(f"unix:{quote(arguments.socket)}") as channel:
        tuner = TunerStub(channel)
        spec = upload_job(tuner, arguments.module.read_bytes())
        tune(tuner, spec)
        return 0 if run(tuner, spec) else 1


if __name__ == "__main__":
    sys.exit(main())
