"""Undoing the station swap in Adder plots that were made under Python 2.7.

Adder kept the autocorrelations in a dict keyed by baseline row. It took the station names in sorted key
order and the data in dict order, which in Python 2.7 was the order of the hash table's slots.
"""

from collections.abc import Iterable, Mapping


def dict_order(keys: Iterable[int]) -> list[int]:
    """The order in which CPython 2.7 iterates a dict given these distinct, non-negative keys."""
    slots: list[int | None] = [None] * 8
    for used, key in enumerate(keys, start=1):
        _insert(slots, key)
        if 3 * used >= 2 * len(slots):
            old, slots = slots, [None] * (1 << (4 * used).bit_length())
            for each in old:
                if each is not None:
                    _insert(slots, each)
    return [key for key in slots if key is not None]


def _insert(slots: list[int | None], key: int) -> None:
    index, perturb = key % len(slots), key
    while slots[index] is not None:
        index = (5 * index + perturb + 1) % len(slots)
        perturb >>= 5
    slots[index] = key


def shown_stations(baseline_rows: Mapping[str, int]) -> dict[str, str]:
    """For the station that a plot was named after, the station that it showed."""
    station_at = {row: station for station, row in baseline_rows.items()}
    rows = sorted(station_at)
    return {station_at[named]: station_at[shown] for named, shown in zip(rows, dict_order(rows), strict=True)}
