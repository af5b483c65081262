import subprocess
import sys
from pathlib import Path

from google.protobuf.descriptor_pb2 import FileDescriptorSet

from minitf.io.proto import schema

FOLDER = Path(schema.__file__).parent


def test_the_descriptors_are_what_protoc_makes_of_the_proto_file(tmp_path):
    protoc = [sys.executable, "-m", "grpc_tools.protoc", f"--proto_path={FOLDER}"]
    subprocess.run(
        [*protoc, f"--descriptor_set_out={tmp_path / 'new'}", "schema.proto"], check=True
    )

    new = FileDescriptorSet.FromString((tmp_path / "new").read_bytes())
    stored = FileDescriptorSet.FromString((FOLDER / "schema.binpb").read_bytes())
    assert new == stored, "Run `make proto`."
