"""Install torch without pulling gigabytes of CUDA libraries onto a machine that has no GPU."""

import importlib.util
import platform
import shutil
import subprocess
import sys

CPU_BUILDS = "https://download.pytorch.org/whl/cpu"


def pip_install(*arguments: str, quiet: bool = False) -> bool:
    command = [sys.executable, "-m", "pip", "install", "-q", *arguments]
    return subprocess.run(command, capture_output=quiet).returncode == 0


def install(requirement: str) -> bool:
    if importlib.util.find_spec("torch"):
        return True
    if platform.system() != "Linux" or shutil.which("nvidia-smi"):
        return pip_install(requirement)
    # A mirror or wheel folder that pip is set up with comes before PyTorch's own index.
    cpu_build = f"{requirement}+cpu"
    return pip_install(cpu_build, quiet=True) or pip_install(cpu_build, "--index-url", CPU_BUILDS)


if __name__ == "__main__":
    sys.exit(0 if install(sys.argv[1]) else "Could not install torch: see pip's message above.")
