"""The program starts without libtorch, and reaches it only for a job that needs it."""

import shutil
import subprocess

import torch
from conftest import START, TEST_GAMES, Program

from bench.program import CHESSMARRO, TORCH_LIBRARY, peak_megabytes


def libraries(program):
    listing = subprocess.check_output(["ldd", program], text=True)
    return [line.split()[0] for line in listing.splitlines()]


def test_only_the_library_links_libtorch():
    assert not [name for name in libraries(CHESSMARRO) if name.startswith(("libtorch", "libc10"))]
    assert "libtorch_cpu.so" in libraries(CHESSMARRO.with_name(TORCH_LIBRARY))


def test_starting_takes_little_memory():
    assert peak_megabytes(CHESSMARRO, "--version") < 40


def test_doctor_shows_the_build_that_libtorch_is(chessmarro):
    found = chessmarro("doctor")
    assert found["libtorch"]
    assert found["cuda_build"] == (torch.version.cuda is not None)
    assert found["cuda_devices"] <= torch.cuda.device_count()


def test_the_program_alone_trains_and_says_what_libtorch_needs(chessmarro):
    alone = Program(chessmarro.folder, shutil.copy(CHESSMARRO, chessmarro.folder / "chessmarro"))
    assert alone("predict", "starter", START) == chessmarro("predict", "starter", START, "--device", "cpu")
    train = "train", TEST_GAMES, "-o", "run", "--steps", 1
    for flags in [["--backend", "libtorch"], ["--device", "cuda"]]:
        assert TORCH_LIBRARY in alone.fails(*train, *flags)
    assert alone.files() == ["chessmarro"]
    assert alone(*train, "--device", "cpu")["backend"] == "native"
    alone("export", "run", "-o", "network.pt")
    policy, value = torch.jit.load(chessmarro.folder / "network.pt")(torch.zeros(3, 77, 8, 8))
    assert policy.shape == (3, 4096) and value.shape == (3, 1)


def test_a_library_that_is_not_this_builds_is_refused(chessmarro):
    source = chessmarro.write("other.c", "const unsigned long long CHESSMARRO_TORCH = 1;")
    subprocess.run(["cc", "-shared", "-o", "other.so", source], cwd=chessmarro.folder, check=True)
    for library, cause in [("./other.so", "from another build"), ("./other.c", "does not load")]:
        chessmarro.environment["CHESSMARRO_TORCH_LIBRARY"] = library
        assert cause in chessmarro.fails("predict", "starter", START, "--backend", "libtorch")


def test_one_position_is_predicted_without_libtorch_beside_a_driver(chessmarro):
    subprocess.run(
        ["cc", "-shared", "-o", "libcuda.so.1", chessmarro.write("driver.c", "")],
        cwd=chessmarro.folder,
        check=True,
    )
    chessmarro.environment |= {
        "LD_LIBRARY_PATH": str(chessmarro.folder),
        "CHESSMARRO_TORCH_LIBRARY": "./none.so",
    }
    chessmarro("predict", "starter", START)
    assert "GPU" not in chessmarro.messages
    chessmarro("eval", "starter", "--on", "classics")
    assert "there is a GPU, but it needs libtorch" in chessmarro.messages
