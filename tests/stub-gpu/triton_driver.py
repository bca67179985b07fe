# A stand-in for Triton's driver, to go at the top of a kernel for the CPU. Triton compiles for an H100 in earnest, and
# a launch only adds the kernel's name and constants to `launched`. A launch takes as long as its constant MS says.
import types

import triton
from triton.backends.compiler import GPUTarget

launched = []


class Event:
    def __init__(self, enable_timing):
        self.ms = 0

    def record(self):
        self.ms = sum(constants.get("MS", 0) for _, constants in launched)

    def elapsed_time(self, end):
        return end.ms - self.ms


def make_launcher(source, metadata):
    constants = {source.fn.arg_names[path[0]]: value for path, value in source.constants.items()}
    return lambda *arguments: launched.append((metadata.name, constants))


triton.runtime.driver.set_active(
    types.SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("cuda", 90, 32),
        get_device_interface=lambda: types.SimpleNamespace(Event=Event, synchronize=lambda: None),
        get_empty_cache_for_benchmark=lambda: None,
        clear_cache=lambda cache: None,
        launcher_cls=make_launcher,
        utils=types.SimpleNamespace(
            get_device_properties=lambda device: {"max_shared_mem": 232448},
            load_binary=lambda *arguments: (1, 1, 32, 0, 1024),
            unload_module=lambda module: None,
        ),
    )
)
