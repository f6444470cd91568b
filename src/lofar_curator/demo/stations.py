"""The names of LOFAR's stations and antenna fields."""

import numpy as np

CORE = [
    f"CS{number:03d}"
    for number in (*range(1, 8), 11, 13, 17, 21, 24, 26, 28, 30, 31, 32, 101, 103, 201, 301, 302, 401, 501)
]
REMOTE = [f"RS{number}" for number in (106, 205, 208, 210, 305, 306, 307, 310, 406, 407, 409, 503, 508, 509)]
INTERNATIONAL = [
    *("DE601", "DE602", "DE603", "DE604", "DE605", "FR606", "SE607"),
    *("UK608", "DE609", "PL610", "PL611", "PL612", "IE613", "LV614"),
]

LBA_FIELDS = [f"{station}LBA" for station in CORE + REMOTE + INTERNATIONAL]
# A core station's high-band tiles stand in two separate fields.
HBA_FIELDS = [f"{station}HBA{field}" for station in CORE for field in (0, 1)] + [
    f"{station}HBA" for station in REMOTE + INTERNATIONAL
]


def spread_of_fields(band: str, count: int) -> list[str]:
    """`count` fields spread evenly over the array, or all of them if the band has fewer."""
    fields = LBA_FIELDS if band == "LBA" else HBA_FIELDS
    chosen = np.linspace(0, len(fields) - 1, min(count, len(fields)))
    return [fields[round(index)] for index in chosen]
