import h5py
import numpy as np


def read_native(path):
    """By sample name: its split, its classes and its data. Plain h5py is all that this takes."""
    with h5py.File(path) as file:
        classes = np.array(file.attrs["classes"])
        return {
            name: (split, set(classes[ticks]), data)
            for split, group in file.items()
            for name, ticks, data in zip(
                group["sample"].asstr()[:], group["labels"][:], group["data"][:], strict=True
            )
        }
