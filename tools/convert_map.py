#!/usr/bin/env python3
"""Prints any files that the service can read as one map, in the form that accuracy.py and fit_priors take.

Rows without load or above 1500 g/kWh are left out.

usage: BSFCD_API_KEY=KEY convert_map.py URL FILE... > MAP.csv
"""

import csv
import io
from pathlib import Path

from scenarios import COLUMNS
from service import command_line

MAX_BSFC = 1500  # beyond it the load is all but zero, and relative errors mean nothing


def main() -> None:
    parser = command_line(__doc__)
    parser.add_argument("file", type=Path, nargs="+")
    arguments = parser.parse_args()
    service = arguments.service
    print(*COLUMNS, sep=",")
    for path in arguments.file:
        dataset = service.call("/v1/datasets", path.read_bytes())
        table = service.fetch(f"/v1/datasets/{dataset['id']}/points", format="csv").decode("utf-8-sig")
        for row in csv.DictReader(io.StringIO(table)):
            if float(row["torque_nm"] or 0) > 0 and 0 < float(row["bsfc_g_kwh"] or 0) <= MAX_BSFC:
                print(*(row[name] for name in COLUMNS), sep=",")


if __name__ == "__main__":
    main()
