"""A short text that is the same for the same inputs, in whatever order their rows came."""

import hashlib

from pipelines.inputs.load import Inputs


def fingerprint(inputs: Inputs, checksum_of_events: int) -> str:
    digest = hashlib.sha256(str(checksum_of_events % 2**64).encode())
    for table in (inputs.catalog, inputs.similar_items):
        digest.update(b"" if table is None else table.write_csv().encode())
    return digest.hexdigest()[:16]
