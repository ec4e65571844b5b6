"""Physical properties of molecules that their graphs do not show at a glance.

Saved models know these by position: add new ones only at the end.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from jaxtyping import Float

_PROPERTIES = {
    "polar surface": "CalcTPSA",
    "weight": "CalcExactMolWt",
    "donors": "CalcNumHBD",
    "acceptors": "CalcNumHBA",
    "rotatable bonds": "CalcNumRotatableBonds",
    "aromatic rings": "CalcNumAromaticRings",
    "sp3 share": "CalcFractionCSP3",
    "surface": "CalcLabuteASA",
}
# Groups that carry a charge in water, which logP leaves out.
_GROUPS = {
    "acids": "[$([OH][C,S,P]=O),$([nH]1nnnc1),$([nH]1nncn1),$([NH](C=O)S(=O)=O)]",
    "bases": "[$([NX3;!$(N[!#6]);!$(N[#6;!X4])]),$([NX2]=C[NX3;!$(NC=O)]),NX4+]",
}
NAMES = ("logP", "refractivity", *_PROPERTIES, *_GROUPS)


def describe_molecules(molecules: Sequence[Any]) -> Float[np.ndarray, "molecules descriptors"]:
    from rdkit.Chem import rdMolDescriptors as descriptors

    properties = [getattr(descriptors, name) for name in _PROPERTIES.values()]
    table = np.zeros((len(molecules), len(NAMES)), np.float32)
    for row, molecule in zip(table, molecules, strict=True):
        if molecule.GetNumAtoms():
            row[:] = (
                *descriptors.CalcCrippenDescriptors(molecule),
                *(measure(molecule) for measure in properties),
                *(len(molecule.GetSubstructMatches(group)) for group in _groups()),
            )
    return np.nan_to_num(table).round(3)  # so that the order of the atoms changes no digit


@cache
def _groups() -> list[Any]:
    from rdkit import Chem

    return [Chem.MolFromSmarts(pattern) for pattern in _GROUPS.values()]
