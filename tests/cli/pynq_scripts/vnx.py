"""A little VNx driver and a Dask proxy, which use pynq as upstream's notebooks do. They know nothing of the twin."""

import ctypes
import ipaddress
import tempfile

import pynq

BASIC = "../basic.intf3.xilinx_u280_xdma_201920_3/vnx_basic_if3.xclbin"
BENCHMARK = "../benchmark.intf3.xilinx_u280_xdma_201920_3/vnx_benchmark_if3.xclbin"
PRODUCER, LATENCY, LOOPBACK = range(3)


class NetworkLayer(pynq.DefaultIP):
    bindto = ("xilinx.com:kernel:networklayer:1.0",)

    def set_address(self, address):
        self.register_map.ip_address = int(ipaddress.ip_address(address))
        self.register_map.gateway = int(ipaddress.ip_address(address)) & ~0xFF | 1

    def open_socket(self, peer, their_port=5000, my_port=5000):
        registers = self.register_map
        registers.udp_theirIP_offset = int(ipaddress.ip_address(peer))
        registers.udp_theirPort_offset = their_port
        registers.udp_myPort_offset = my_port
        registers.udp_valid_offset = 1

    def discover(self):
        self.register_map.arp_discovery = 1
        self.register_map.arp_discovery = 0


def join(near, far):
    """Joins two overlays through socket 0 of interface 1."""
    far.networklayer_1.set_address("192.168.0.10")
    near.networklayer_1.open_socket("192.168.0.10")
    far.networklayer_1.open_socket("192.168.0.5")
    near.networklayer_1.discover()
    far.networklayer_1.discover()


def failure(action):
    """The exception that an action raises, as JSON can hold it."""
    try:
        action()
    except Exception as error:
        codes = [finding.code for finding in getattr(error, "findings", [])]
        return {"type": type(error).__name__, "message": str(error), "codes": codes}
    return None


def on_device(method, *arguments):
    return getattr(pynq.Device.active_device, method)(*arguments)


def load(contents):
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        file.write(contents)
        pynq.Overlay(file.name)


def make_buffer(size, memory):
    """As with upstream's proxy, nothing on the worker refers to the buffer afterwards."""
    buffer = on_device("get_memory", memory).allocate((size,), "u1")
    return {"bo": buffer.bo, "device_address": buffer.device_address}


def fetch(bo, offset, size):
    on_device("invalidate", bo, offset, 0, size)
    data = bytearray(size)
    on_device("buffer_read", bo, offset, data)
    return bytes(data)


def store(bo, offset, data):
    on_device("buffer_write", bo, offset, bytearray(data))
    on_device("flush", bo, offset, 0, len(data))


class WorkerMemory:
    def __init__(self, proxy, description):
        self.proxy, self.description = proxy, description

    def allocate(self, shape, dtype):
        buffer = pynq.buffer.PynqBuffer(shape, dtype, device=self.proxy)
        vars(buffer).update(self.proxy.call(make_buffer, buffer.nbytes, self.description))
        return buffer


class WorkerDevice(pynq.Device):
    """Passes each access to a worker's active device. Like the proxy of 2021, it has no open_context."""

    def __init__(self, client, worker):
        super().__init__(f"dask-{worker}")
        self.capabilities = dict.fromkeys(["REGISTER_RW", "CALLABLE"], True)
        self.call = lambda *task: client.submit(*task, workers=worker, pure=False).result()

    def get_bitfile_metadata(self, path):
        return pynq.pl_server.xclbin_parser.XclBin(path)

    def download(self, bitstream, parser):
        with open(bitstream.bitfile_name, "rb") as file:
            self.call(load, file.read())
        self.post_download(bitstream, parser)

    def get_memory(self, description):
        return WorkerMemory(self, description)

    def read_registers(self, address, length):
        return self.call(on_device, "read_registers", address, length)

    def write_registers(self, address, data):
        self.call(on_device, "write_registers", address, data)

    def invalidate(self, bo, offset, pointer, size):
        ctypes.memmove(pointer, self.call(fetch, bo, offset, size), size)

    def flush(self, bo, offset, pointer, size):
        self.call(store, bo, offset, ctypes.string_at(pointer, size))
