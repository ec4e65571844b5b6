"""Which collections may choose a default, and which are only ever reported.

Each side has small and large sets, and plain and attributed ones. A set that has once chosen
anything stays in the first list.
"""

from runs import PAPER_SETS

CHOOSING = [
    *PAPER_SETS,
    *(
        "PROTEINS",
        "ENZYMES",
        "Synthie",
        "REDDIT-BINARY",
        "IMDB-BINARY",
        "OHSU",
        "PTC_FM",
        "BZR_MD",
        "DHFR_MD",
    ),
]
REPORTED = [
    *("MUTAG", "MSRC_9", "Cuneiform", "SYNTHETICnew", "BZR"),
    *("Letter-med", "Fingerprint", "Tox21_AHR"),
]
