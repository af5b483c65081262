"""`tf.config`: tracing, threads and devices."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import NamedTuple

from minitf.tracing.function import functions_run_eagerly, run_functions_eagerly
from minitf_c.threads import set_thread_count, thread_count

__all__ = [
    "LogicalDeviceConfiguration",
    "experimental",
    "functions_run_eagerly",
    "list_logical_devices",
    "list_physical_devices",
    "run_functions_eagerly",
    "set_logical_device_configuration",
    "threading",
]

threading = SimpleNamespace(
    get_intra_op_parallelism_threads=thread_count,
    set_intra_op_parallelism_threads=set_thread_count,
)


class PhysicalDevice(NamedTuple):
    """A device that ops can run on."""

    name: str
    device_type: str


def list_physical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The devices of one type, or all of them. minitf has one, the CPU."""
    return [PhysicalDevice("/physical_device:CPU:0", "CPU")] if device_type in (None, "CPU") else []


def list_logical_devices(device_type: str | None = None) -> list[PhysicalDevice]:
    """The same devices, under the names that `tf.device` takes."""
    return list(_logical_devices) if list_physical_devices(device_type) else []


class LogicalDeviceConfiguration(NamedTuple):
    """One part of a physical device. The CPU's parts have no settings."""


_logical_devices = [PhysicalDevice("/device:CPU:0", "CPU")]


def set_logical_device_configuration(
    device: PhysicalDevice, logical_devices: Sequence[LogicalDeviceConfiguration]
) -> None:
    """Give the CPU several names. They are only labels."""
    if device not in list_physical_devices() or not logical_devices:
        raise ValueError(f"Only the CPU can be split, into one part or more. This is {device}.")
    count = len(logical_devices)
    _logical_devices[:] = [device._replace(name=f"/device:CPU:{i}") for i in range(count)]


def _set_memory_growth(device: PhysicalDevice, enable: bool) -> None:
    """A setting for GPUs, of which minitf lists none."""
    raise ValueError(f"Memory growth can be set to {enable} for a GPU, and not for {device}.")


experimental = SimpleNamespace(
    list_physical_devices=list_physical_devices,
    list_logical_devices=list_logical_devices,
    set_virtual_device_configuration=set_logical_device_configuration,
    VirtualDeviceConfiguration=LogicalDeviceConfiguration,
    set_memory_growth=_set_memory_growth,
    enable_op_determinism=lambda: None,  # minitf is always deterministic.
)
