"""protoc-gen-weft and weft_add_protos, on files of the test's own."""

import os
import subprocess

from support import BUILD, REPO, output_of

CMAKE = os.environ.get("CMAKE", "cmake")
PLUGIN = BUILD / "net/protoc-gen-weft"
NAMES = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr
    constinit continue decltype default delete do double dynamic_cast else enum explicit export
    extern false float for friend goto if inline int long mutable namespace new noexcept not not_eq
    nullptr operator or or_eq private protected public register reinterpret_cast requires return
    short signed sizeof static static_assert static_cast struct switch template this thread_local
    throw true try typedef typeid typename typeof union unsigned using virtual void volatile wchar_t
    while xor xor_eq final override import module NULL EOF errno assert linux delete_
    Service Client descriptor descriptor_named dispatch only_message unary open send transport_
    context request options reader writer method weft std google
"""


def generate(folder, text):
    (folder / "a.proto").write_text(f'syntax = "proto3";\n{text}')
    command = ["protoc", f"--plugin={PLUGIN}", "--cpp_out=.", "--weft_out=.", "a.proto"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def compile_with(folder, code):
    (folder / "a.cpp").write_text(f'#include "a.weft.h"\n{code}')
    includes = [f"-I{path}" for path in REPO.glob("*/include")]
    compiler = os.environ.get("CXX", "c++")
    subprocess.run(
        [compiler, "-std=gnu++20", "-fsyntax-only", *includes, folder / "a.cpp"], check=True
    )


def test_methods_and_services_may_have_any_name(tmp_path):
    text = "message M {}\n"
    shapes = ["(M) returns (M)", "(M) returns (stream M)", "(stream M) returns (M)"]
    for number, shape in enumerate([*shapes, "(stream M) returns (stream M)"]):
        methods = "".join(f"rpc {name}{shape};\n" for name in NAMES.split())
        text += f"service S{number} {{ {methods} }}\n"
    # At the top level, the others would clash with the C library, as a message's name would.
    services = set(NAMES.split()) - {"open", "send"}
    text += "".join(f"service {name} {{ rpc Get(M) returns (M); }}\n" for name in sorted(services))
    assert generate(tmp_path, text).stderr == ""
    compile_with(
        tmp_path,
        "auto a = &S0::Client::double_; auto b = &S1::Service::delete__; static_::Client* c;",
    )


def test_a_keyword_in_a_package_compiles_or_is_explained(tmp_path):
    text = "package shop.static.v1; message M {} service S { rpc Get(M) returns (M); }"
    result = generate(tmp_path, text)
    if output_of("protoc", "--version").startswith("libprotoc 3."):
        assert 'the package\'s name holds the C++ keyword "static"' in result.stderr
    else:
        compile_with(tmp_path, "shop::static_::v1::S::Client* client;")


def test_a_change_to_an_imported_file_regenerates(tmp_path):
    source, build = tmp_path / "my project", tmp_path / "my build"
    (source / "common").mkdir(parents=True)
    imported = source / "common/money.proto"
    imported.write_text('syntax = "proto3"; message Money {}')
    (source / "shop.proto").write_text(
        'syntax = "proto3"; import "money.proto"; import "google/protobuf/empty.proto";'
        "service Shop { rpc Pay(Money) returns (google.protobuf.Empty); }"
    )
    (source / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.16)
        project(shop CXX)
        include("{REPO}/cmake/protos.cmake")
        add_library(weft::server INTERFACE IMPORTED)
        add_executable(weft::protoc_plugin IMPORTED)
        set_target_properties(weft::protoc_plugin PROPERTIES IMPORTED_LOCATION "{PLUGIN}")
        add_library(shop OBJECT)
        weft_add_protos(shop shop.proto IMPORT_DIRS common)
    """)
    output_of(CMAKE, "-GNinja", "-S", source, "-B", build)

    def regenerates():
        return "Generating" in output_of(CMAKE, "--build", build, "-t", "shop_protos/shop.weft.h")

    assert regenerates()
    assert not regenerates()
    later = (build / "shop_protos/shop.weft.h").stat().st_mtime + 1
    os.utime(imported, (later, later))
    assert regenerates()
