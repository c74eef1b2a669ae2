"""Where a seccomp filter denies openat2, files are served by the same rules."""

import errno
import sys

import pytest
import test_files
from support import REPO

public = test_files.public
test_types_and_index_files = test_files.test_types_index_files_and_the_longest_path
test_nothing_outside_or_hidden_is_served = test_files.test_nothing_outside_or_hidden_is_served


def denying(error):
    return (sys.executable, "-B", REPO / "tests/support/deny_openat2.py", str(error))


@pytest.fixture(params=[errno.ENOSYS, errno.EPERM], ids=errno.errorcode.get)
def site(start_yaml, public, request):
    return start_yaml(test_files.ROUTES, wrapper=denying(request.param))


def test_links_resolve_as_the_kernel_resolves_them(start_yaml, public):
    links = {
        "folder": "sub/",
        "sub/parent": "..",
        "sub/here": ".//.",
        "sub/chain": "../folder/parent/digits.txt",
        "out-and-back": "../public/digits.txt",
        "absolute": public / "digits.txt",
        "file-as-folder": "digits.txt/",
        "through-a-file": "digits.txt/../digits.txt",
        "through-hidden": ".git/../digits.txt",
        "sub/hidden": "parent/.env",
        "dangling": "nothing",
    }
    links |= {f"hop{number}": f"hop{number + 1}" for number in range(40)} | {"hop40": "digits.txt"}
    for name, target in links.items():
        (public / name).symlink_to(target)
    paths = [*links, "folder/", "folder/here/here/", "folder/parent/folder/chain"]

    def replies(**options):
        site = start_yaml(test_files.ROUTES, **options)
        return {path: ((got := site.ask(f"/assets/{path}")).status, got.body) for path in paths}

    walked = replies(wrapper=denying(errno.ENOSYS))
    assert walked == replies()
    assert walked["sub/chain"] == walked["hop1"] == (200, b"0123456789")
    assert walked["out-and-back"][0] == walked["sub/hidden"][0] == walked["hop0"][0] == 404
