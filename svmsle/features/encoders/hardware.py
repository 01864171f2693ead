"""What this machine can compute with, found without importing a runtime. Only Linux tells."""

import os
from contextlib import suppress
from functools import cache

# On Linux itself, and under WSL.
CUDA_DRIVER_FILES = ("/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1")


def has_cuda() -> bool:
    """Asking the driver for its cards would leave CUDA unusable in a forked child."""
    return os.environ.get("CUDA_VISIBLE_DEVICES") not in ("", "-1") and any(map(os.path.exists, CUDA_DRIVER_FILES))


def has_bfloat16() -> bool:
    """Whether the processor has instructions for it. Emulating them is slower than float32."""
    return bool({"avx512_bf16", "amx_bf16"} & _processor_flags())


def has_avx512_vnni() -> bool:
    return "avx512_vnni" in _processor_flags()


@cache
def _processor_flags() -> set[str]:
    with suppress(OSError), open("/proc/cpuinfo") as lines:
        for line in lines:
            if line.startswith("flags"):
                return set(line.split())
    return set()
