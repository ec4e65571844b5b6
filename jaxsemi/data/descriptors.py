"""Physical properties of molecules that their graphs do not show at a glance.

Saved models know these by position: add new ones only at the end.
"""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from jaxtyping import Float, UInt64

from jaxsemi.data.graphset import GraphSet
from jaxsemi.hashes import combine

_PROPERTIES = {
    "polar surface": "CalcTPSA",
    "weight": "CalcExactMolWt",
    "donors": "CalcNumHBD",
    "acceptors": "CalcNumHBA",
    "aromatic rings": "CalcNumAromaticRings",
    "sp3 share": "CalcFractionCSP3",
    "surface": "CalcLabuteASA",
}
# Groups that carry a charge in water, which logP leaves out.
_GROUPS = {
    "acids": "[$([OH][C,S,P]=O),$([nH]1nnnc1),$([nH]1nncn1),$([NH](C=O)S(=O)=O)]",
    "bases": "[$([NX3;!$(N[!#6]);!$(N[#6;!X4])]),$([NX2]=C[NX3;!$(NC=O)]),NX4+]",
}
NAMES = ("logP", "refractivity", *_PROPERTIES, "rotatable bonds", *_GROUPS)
_UNITS = 1e5  # Crippen's contributions are whole numbers of these, so any order gives one sum
_CONTRIBUTIONS: dict[int, list[float]] = {}  # of each kind of atom met so far, with its hydrogens


def describe_molecules(
    molecules: Sequence[Any], graphs: GraphSet
) -> Float[np.ndarray, "molecules descriptors"]:
    """`graphs` are the same molecules, with their atoms in the same order."""
    from rdkit.Chem import rdMolDescriptors as descriptors

    properties = [getattr(descriptors, name) for name in _PROPERTIES.values()]
    properties.append(partial(descriptors.CalcNumRotatableBonds, strict=False))
    table = np.zeros((len(molecules), len(NAMES)), np.float32)
    for row, molecule in zip(table, molecules, strict=True):
        if molecule.GetNumAtoms():
            row[2:] = [measure(molecule) for measure in properties] + [
                len(molecule.GetSubstructMatches(group)) for group in _groups()
            ]
    table[:, :2] = _crippen(molecules, graphs)
    return np.nan_to_num(table).round(3)  # so that the order of the atoms changes no digit


def _crippen(molecules: Sequence[Any], graphs: GraphSet) -> Float[np.ndarray, "molecules 2"]:
    """Wildman and Crippen's logP and refractivity, which are sums over the atoms.

    RDKit matches a hundred patterns against a molecule, which takes twice as long as parsing it.
    So it is asked only about molecules with an atom of a new kind.
    """
    from rdkit.Chem import AddHs
    from rdkit.Chem.rdMolDescriptors import _CalcCrippenContribs

    keys, hydrogens = _surroundings(graphs), graphs.node_labels[:, 2]
    kinds, first, kind, _ = np.unique_all(keys)
    new = np.array([key not in _CONTRIBUTIONS for key in kinds.tolist()], bool)
    for i in np.unique(graphs.graph_of_node[first[new]]).tolist():
        atoms, size = slice(*graphs.offsets[i : i + 2]), graphs.sizes[i]
        parts = np.rint(_UNITS * np.array(_CalcCrippenContribs(AddHs(molecules[i]))))
        np.add.at(parts, np.arange(size).repeat(hydrogens[atoms]), parts[size:])
        _CONTRIBUTIONS.update(zip(keys[atoms].tolist(), parts[:size].tolist(), strict=True))
    values = np.reshape([_CONTRIBUTIONS[key] for key in kinds.tolist()], (-1, 2))
    sums = [np.bincount(graphs.graph_of_node, column, len(graphs)) for column in values[kind].T]
    return np.column_stack(sums) / _UNITS


def _surroundings(graphs: GraphSet) -> UInt64[np.ndarray, "atoms"]:
    """All that the patterns see: one bond from an atom, two from oxygen, three from hydrogen."""
    element, aromatic, hydrogens, charge, _ = graphs.node_labels.T
    (sources, targets), bonds = graphs.adjacency.tocoo().coords, graphs.edge_labels
    own = combine(element, aromatic, hydrogens, charge)
    rounds = [combine(element, aromatic, charge)]
    assert bonds is not None
    for _ in range(3):
        np.add.at(around := own.copy(), sources, combine(rounds[-1][targets], bonds))
        rounds.append(around)
    return np.choose((element == 8) + 2 * (element == 1), rounds[1:])


@cache
def _groups() -> list[Any]:
    from rdkit import Chem

    return [Chem.MolFromSmarts(pattern) for pattern in _GROUPS.values()]
