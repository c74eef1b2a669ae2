"""grpcio's clients and servers, for messages that are described at run time."""

import os
import subprocess
from types import SimpleNamespace

os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

import grpc
import pytest
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from support import BUILD, REPO

Code = grpc.StatusCode
GRPC_PROTOS = BUILD / "grpc-proto"


class Schema:
    def __init__(self, root, *files):
        command = ["protoc", f"-I{root}", "--include_imports", "-o/dev/stdout", *files]
        self.files = descriptor_pb2.FileDescriptorSet.FromString(
            subprocess.check_output(command)
        ).file
        self.pool = descriptor_pool.DescriptorPool()
        for file in self.files:
            self.pool.Add(file)
        self.factory = message_factory.MessageFactory(self.pool)

    def __getitem__(self, name):
        return self.factory.GetPrototype(self.pool.FindMessageTypeByName(name.lstrip(".")))

    def _methods(self, service):
        for file in self.files:
            for described in file.service:
                for method in (
                    described.method if f"{file.package}.{described.name}" == service else ()
                ):
                    sides = (method.client_streaming, method.server_streaming)
                    kind = "_".join("stream" if streams else "unary" for streams in sides)
                    yield method.name, kind, self[method.input_type], self[method.output_type]

    def stub(self, service, channel):
        return SimpleNamespace(
            **{
                name: getattr(channel, kind)(
                    f"/{service}/{name}", sent.SerializeToString, got.FromString
                )
                for name, kind, sent, got in self._methods(service)
            }
        )

    def handler(self, service, implementation):
        methods = {
            name: getattr(grpc, f"{kind}_rpc_method_handler")(
                getattr(implementation, name), got.FromString, sent.SerializeToString
            )
            for name, kind, got, sent in self._methods(service)
            if hasattr(implementation, name)
        }
        return grpc.method_handlers_generic_handler(service, methods)


def channel_to(port, ca=None):
    options = [("grpc.enable_http_proxy", 0), ("grpc.max_receive_message_length", -1)]
    if ca:
        return grpc.secure_channel(
            f"127.0.0.1:{port}", grpc.ssl_channel_credentials(ca.read_bytes()), options
        )
    return grpc.insecure_channel(f"127.0.0.1:{port}", options)


def failure_of(call, *arguments, **options):
    with pytest.raises(grpc.RpcError) as raised:
        call(*arguments, **options)
    return raised.value


def frame(message, flag=0):
    return bytes([flag]) + len(message).to_bytes(4, "big") + message


TESTING = Schema(GRPC_PROTOS, "grpc/testing/test.proto", "grpc/health/v1/health.proto")
DEMO = Schema(REPO / "server/weftd", "weft/demo/v1/echo.proto")


def message(name, /, **fields):
    return TESTING[f"grpc.testing.{name}"](**fields)
