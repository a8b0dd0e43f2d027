#!/usr/bin/env python3
"""Prints any files that the service can read as one map, in the form that accuracy.py and fit_priors take.

Rows without load or above 1500 g/kWh are left out. The key comes from BSFCD_API_KEY.
"""

import argparse
from pathlib import Path

from service import Service

MAX_BSFC = 1500  # beyond it the load is all but zero, and relative errors mean nothing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("file", type=Path, nargs="+")
    arguments = parser.parse_args()
    service = Service.at(arguments.url)
    print("speed_rpm,torque_nm,bsfc_g_kwh")
    for path in arguments.file:
        dataset = service.call("/v1/datasets", path.read_bytes())
        for point in service.call(f"/v1/datasets/{dataset['id']}/points", limit=10000)["points"]:
            if point["torque_nm"] > 0 and 0 < (point["bsfc_g_kwh"] or 0) <= MAX_BSFC:
                print(f"{point['speed_rpm']},{point['torque_nm']},{point['bsfc_g_kwh']}")


if __name__ == "__main__":
    main()
