"""Measures round trips between the cards of two Dask workers, then stalls. Writes what it saw to the file named."""

import json
import sys
from pathlib import Path

import numpy as np
import psutil
import pynq
import twinbed
import vnx
from distributed import Client

PACKETS = 20_000

seen = {}
client = Client()
seen["workers"] = [worker["name"] for worker in client.scheduler_info()["workers"].values()]
seen["cards"] = client.gather(
    [client.submit(lambda: [d.name for d in pynq.Device.devices], workers=w, pure=False) for w in seen["workers"]]
)
family = psutil.Process().parent().children(recursive=True)
seen["processes"] = [process.pid for process in family]
seen["listeners"] = [c.laddr.ip for process in family for c in process.net_connections() if c.status == "LISTEN"]

near, far = (pynq.Overlay(vnx.BENCHMARK, device=vnx.WorkerDevice(client, worker)) for worker in seen["workers"])
seen["clock"] = near.clock_dict["clock0"]["frequency"]
vnx.join(near, far)
far.traffic_generator_1_0.register_map.mode = vnx.LOOPBACK
far.traffic_generator_1_0.register_map.CTRL.AP_START = 1

samples = pynq.allocate(PACKETS + 64, np.uint32, target=near.HBM0)
samples[:] = 7
samples.sync_to_device()
unused = pynq.allocate(1, np.uint32, target=near.HBM0)
near.collector_1_0.start(samples, unused)
sender = near.traffic_generator_1_0.register_map
sender.mode, sender.number_packets, sender.time_between_packets = vnx.LATENCY, PACKETS, 50
sender.CTRL.AP_START = 1
samples.sync_from_device()  # with no wait, as in the RTT notebook
seen["mode"] = int(np.bincount(samples[:PACKETS]).argmax())
seen["least"] = int(samples[:PACKETS].min())
seen["untouched"] = int(samples[-1])

# With the cable pulled, nothing comes that could end this collector.
twinbed.current().unplug()
waiting = near.collector_1_0.start(samples, unused)
sender.mode, sender.number_packets, sender.number_beats = vnx.PRODUCER, 5, 1
sender.CTRL.AP_START = 1
seen["stall"] = vnx.failure(waiting.wait)
seen["after"] = int(sender.out_traffic_packets)

series = twinbed.run("vnx/rtt", packets=500).series["rtt"]
seen["series"] = {"size": series.cycles.size, "cycles": series.cycles.mean(), "seconds": series.seconds.mean()}
Path(sys.argv[1]).write_text(json.dumps(seen))
client.close()
sys.exit(7)
