"""Benchmarking: the time from rows to result for one cascade a call, as your own service would see it."""

import time

import numpy as np

import rumortrace as rt

requests = [cascade.records() for cascade in rt.simulate(500, 15).view("blind")]
locator = rt.Locator(threads=1)
locator.locate(rt.from_records(requests[0]))  # the first call loads the model

seconds = []
for rows in requests:
    start = time.perf_counter()
    locator.locate(rt.from_records(rows))
    seconds.append(time.perf_counter() - start)
print("p50 {:.0f} us, p99 {:.0f} us".format(*np.percentile(seconds, [50, 99]) * 1e6))
